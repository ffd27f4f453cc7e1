import { onEveryEngine } from "../support/engines";
import { createRoute, csv, parquet } from "./routes";
import { plain } from "./spellings";
import { createTable, readTable } from "./tables";

jest.setTimeout(180_000);

// In São Paulo the first never happened. Any shift forward would carry the last into the next day.
const MOMENTS = ["2017-10-15 00:30:00", "2017-10-15 12:00:00", "2019-12-19 23:59:17"];
const DAYS = ["2017-10-15", "1900-01-01", "2019-12-19"];

onEveryEngine((engine) => {
  test.each(["America/Sao_Paulo", "Asia/Shanghai", "Asia/Hong_Kong"])(
    "cases 28 and 29: the machine's zone, %s, changes no value",
    async (zone) => {
      const { site, from, add } = await createRoute(engine, engine);
      await createTable(from, "t", [
        { name: "moment", declared: engine.types.datetime, form: "datetime", values: MOMENTS },
        { name: "day", declared: "date", form: "date", values: DAYS },
      ]);
      await add("t");
      const files = [parquet, csv].map((format) => [format, `t.${format.extension}`]);
      for (const [, name] of files)
        await add("t", {
          SinkConnectionSettingsName: null,
          SinkObjectSettings: site.file(name),
          CopySinkSettings: null,
        });

      const { code, stderr } = await site.startCli(["run", "--trigger", "Daily"], { env: { TZ: zone } }).ended;
      expect({ code, stderr }).toMatchObject({ code: 0 });
      const copies = [await readTable(site.dw, "t_copy")];
      for (const [format, name] of files) copies.push(await format.read(await site.lake.download(name)));
      for (const { moment, day } of copies) {
        expect([moment.values.map((text) => plain("datetime", text)), day.values]).toEqual([MOMENTS, DAYS]);
      }
    },
  );
});
