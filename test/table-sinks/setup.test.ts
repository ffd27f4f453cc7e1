import { migrateLedger } from "../../src/operations/migrate";
import { afterTest } from "../support/cleanup";
import { describeOn, postgres, sqlite, sqlserver, uniqueName, unlessBabelfish } from "../support/engines";
import { createSite, delta } from "../support/site";

const PASSWORD = "Least-rights-1";

const LOGINS = new Map([
  [
    postgres,
    (login, { connectionString }) => ({
      create: [`create role ${login} login password '${PASSWORD}'`],
      drop: [`drop owned by ${login}`, `drop role ${login}`],
      connectionString: Object.assign(new URL(connectionString), { username: login, password: PASSWORD }).href,
    }),
  ],
  [
    sqlserver,
    (login, { connectionString }) => ({
      create: [`create login ${login} with password = '${PASSWORD}'`, `create user ${login} for login ${login}`],
      drop: [`drop user ${login}`],
      connectionString: connectionString
        .replace(/(user id|uid)=[^;]*/i, `User Id=${login}`)
        .replace(/(password|pwd)=[^;]*/i, `Password=${PASSWORD}`),
    }),
  ],
]);

for (const [engine, makeLogin] of LOGINS) {
  describeOn(engine, () => {
    unlessBabelfish(engine, "cannot grant CREATE TABLE")(
      "the printed DDL and grants are enough for a login with no other rights",
      async () => {
        const site = await createSite(engine);
        const [login, stagingSchema] = [uniqueName(), uniqueName()];
        const { create, drop, connectionString } = makeLogin(login, site.db.settings);
        const least = { ...site.db.settings, connectionString, stagingSchema };
        await site.createTable("t");
        await site.addObject("t", {
          DataLoadingBehaviorSettings: delta("ID", "3"),
          ...site.intoTable("plain", { writeBehavior: "upsert" }),
        });
        await site.db.run(
          `create table ${site.db.table("plain")} ("ID" int primary key, "NAME" varchar(10), update_timestamp ${engine.types.datetime})`,
        );
        await site.insert("t", ["D", "2024-06-04"]);

        site.configure({ connections: { dw: { ...site.db.settings, stagingSchema } } });
        const { sinks, ...ledger } = await migrateLedger(site.shared(), true);
        expect(sinks.map((sink) => sink.connection)).toEqual(["dw"]);
        const fill = (sql) =>
          sql.replace("<login>", login).replace("<schema>", site.db.schema).replace("<table>", "plain");
        for (const sql of [
          ...create,
          ...[ledger, ...sinks].flatMap(({ statements, grants }) => [...statements, ...grants]),
        ])
          await site.db.run(fill(sql));
        afterTest(async () => {
          for (const sql of [`drop table ${stagingSchema}.tidemark_receipts`, `drop schema ${stagingSchema}`, ...drop])
            await site.db.run(sql);
        });

        site.configure({ control: { migrate: "manual" }, connections: { meta: least, dw: least } });
        expect((await site.run()).objects).toMatchObject([{ status: "copied", rows: 1 }]);
        expect(await site.db.query(`select "NAME" from ${site.db.table("plain")}`)).toEqual([{ NAME: "D" }]);
      },
    );

    test("the first copies, all at once, create the staging schema and their table's schema", async () => {
      const site = await createSite(sqlite, { sinkEngine: engine });
      const [stagingSchema, schema] = [uniqueName(), uniqueName()];
      site.configure({ connections: { dw: { ...site.dw.settings, stagingSchema } } });
      await site.createTable("t");
      for (const table of ["a", "a", "b"])
        await site.addObject("t", { ...site.intoTable(table), SinkObjectSettings: { schema, table } });
      afterTest(async () => {
        for (const table of [`${stagingSchema}.tidemark_receipts`, `${schema}.a`, `${schema}.b`])
          await site.dw.run(`drop table ${table}`);
        for (const name of [stagingSchema, schema]) await site.dw.run(`drop schema ${name}`);
      });
      expect((await site.run()).objects.map((object) => object.error ?? object.rows)).toEqual([3, 3, 3]);
      expect(await site.dw.query(`select 1 as one from ${schema}.a`)).toHaveLength(6);
    });
  });
}

describeOn(sqlserver, (engine) => {
  unlessBabelfish(engine, "has no case-sensitive databases")(
    "source, sink and control in a case-sensitive database keep Id beside ID",
    async () => {
      const admin = await engine.create();
      const database = uniqueName();
      await admin.run(`create database ${database} collate Latin1_General_100_CS_AS`);
      afterTest(() =>
        admin.run(`alter database ${database} set single_user with rollback immediate; drop database ${database}`),
      );
      const connectionString = admin.settings.connectionString.replace(
        /(database|initial catalog)=[^;]*/i,
        `Database=${database}`,
      );
      const site = await createSite({ create: () => engine.create(connectionString) });
      await site.db.run(
        `create table ${site.db.table("t")} (Id int, ID int); insert into ${site.db.table("t")} values (1, 2)`,
      );
      await site.addObject(
        "t",
        site.intoTable("copy", {
          tableOption: "autoCreate",
          writeBehavior: "upsert",
          upsertSettings: { keys: ["ID"] },
        }),
      );
      expect([(await site.run()).status, (await site.run({ force: true })).status]).toEqual(["succeeded", "succeeded"]);
      expect(await site.db.query(`select * from ${site.db.table("copy")}`)).toEqual([{ Id: 1, ID: 2 }]);
    },
  );
});
