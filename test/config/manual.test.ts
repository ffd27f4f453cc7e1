import fs from "node:fs";
import path from "node:path";
import { loadConfig } from "../../src/config/load";
import { PROJECT_ROOT } from "../support/cli";
import { scratchFolder } from "../support/engines";

test("the manual's example configuration loads, with the defaults that the manual states", () => {
  const page = fs.readFileSync(path.join(PROJECT_ROOT, "docs/configuration.md"), "utf8");
  const file = path.join(scratchFolder(), "tidemark.yaml");
  fs.writeFileSync(file, /```yaml\r?\n(.*?)```/s.exec(page)[1]);
  const { control, pipelines } = loadConfig(file, { CONTROL_SQL: "Server=localhost" });
  const { format, maxConcurrentCopies, groupSize, schemaDrift, times } = pipelines[0];
  const defaults = {
    migrate: control.migrate,
    ledgerPrefix: control.ledgerPrefix,
    format,
    maxConcurrentCopies,
    groupSize,
    schemaDrift,
    times,
  };
  for (const [key, value] of Object.entries(defaults))
    expect(page).toMatch(new RegExp(`\\| \`${key}\` +\\| \`${value}\` `));
});
