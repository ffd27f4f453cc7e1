"""Copies a table to Snappy Parquet with ConnectorX and PyArrow."""

import sys

import connectorx
import pyarrow.parquet

url, table, rows, file, partitions = sys.argv[1:]

# Given the range, ConnectorX need not scan the table for it.
split = {"partition_on": "id", "partition_range": (1, int(rows)), "partition_num": int(partitions)}
# "arrow" is no faster, and cuts times to milliseconds.
data = connectorx.read_sql(url, f"select * from {table}", return_type="arrow2", **(split if int(partitions) > 1 else {}))
pyarrow.parquet.write_table(data, file, compression="snappy")
