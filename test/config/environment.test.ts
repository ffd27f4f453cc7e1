import fs from "node:fs";
import path from "node:path";
import { sqlite } from "../support/engines";
import { createSite } from "../support/site";

/** Runs the CLI from another folder, with a lake at `${LAKE}`. Gives the lake that it wrote to, or the refusal. */
async function lakeWith(files, env) {
  const site = await createSite(sqlite, { connections: { lake: { type: "folder", path: `out/\${LAKE}` } } });
  await site.createTable("t");
  await site.addObject("t");
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(site.folder, name), content);
  const args = ["run", "--trigger", "Daily", "--config", site.configFile];
  const { code, stderr } = await site.startCli(args, { cwd: site.lake.root, env }).ended;
  return code === 0 ? fs.readdirSync(path.join(site.folder, "out")).join() : stderr;
}

const settings = (LAKE) => JSON.stringify({ IsEncrypted: false, Values: { LAKE } });

test("the environment wins over .env, and .env over local.settings.json, unless its value is empty", async () => {
  const files = { ".env": "LAKE=dot", "local.settings.json": settings("json") };
  expect(await lakeWith(files, { LAKE: "shell" })).toBe("shell");
  expect(await lakeWith(files)).toBe("dot");
  expect(await lakeWith({ ...files, ".env": "LAKE=''" })).toBe("json");
});

test.each([
  [".env", "\uFEFF# Mine\r\nstray words\r\n\r\nexport LAKE = 'a#b' # why\r\n", /^a#b$/],
  [".env", "A=1\nLAKE=secret#1", /\.env:2: LAKE holds a #. Put single quotes/],
  [".env", Buffer.from("\uFEFFLAKE=a", "utf16le"), /\.env: it is not UTF-8 text/],
  [".env", `LAKE=${"a".repeat(100_000)}`, /\.env: it is larger than the limit of 0.1 MB/],
  ["local.settings.json", '\uFEFF{ // Mine\r\n"values": { "LAKE": 2024, } }', /^2024$/],
  ["local.settings.json", '{ "Values": {\n"LAKE": secret } }', /json:2: this is not valid JSON \(invalid symbol\)/],
  ["local.settings.json", '{ "IsEncrypted": true, "Values": { "LAKE": "x" } }', /Run "func settings decrypt"/],
])("%s as it is saved, case %#", async (name, content, expected) => {
  const result = await lakeWith({ [name]: content });
  expect(result).toMatch(expected);
  expect(result).not.toContain("secret");
});
