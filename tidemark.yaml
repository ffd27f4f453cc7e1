# yaml-language-server: $schema=dist/tidemark.schema.json
# Every key is described in docs/configuration.md. Values such as ${CONTROL_SQL} are environment variables or app settings.
control:
  connection: meta
  table: dbo.MainControlTable

connections:
  meta: { type: sqlserver, connectionString: "${CONTROL_SQL}" }
  shop: { type: sqlserver, connectionString: "${SOURCE_SQL}" }
  lake: { type: blob, connectionString: "${LAKE_STORAGE}" }

pipelines:
  # The name is the control table's TopLevelPipelineName.
  MetadataDrivenCopyTask_TopLevel:
    source: shop
    sink: lake
    format: parquet

triggers:
  Daily:
    schedule: "0 0 3 * * *"
    timeZone: UTC
