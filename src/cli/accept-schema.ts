import { acceptSchemas } from "../operations/accept-schema";
import type { Flags, Outcome } from "./outcome";
import { oneLine } from "./terminal";
import { withWorkspace } from "./with-workspace";

export function acceptSchema(flags: Flags & { only: string[] }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const accepted = await acceptSchemas(workspace, flags.only);
    const lines = accepted.map(({ id, changes }) => oneLine(`Accepted for Id ${id}: ${changes.join(", ")}.`));
    return { json: { accepted }, lines: [...lines, "A retry now copies the new columns."] };
  });
}
