import { stringify } from "yaml";
import type { Configuration } from "./configuration";

/** It is last in the file, and complete in itself, so that adding it starts a trial and removing it ends one. */
export const SHADOW_TEXT = `
# A trial: Tidemark works on a copy of the control table, and writes only here. Remove this to cut over.
shadow: { type: folder, path: shadow }
`;

function section(name: string, entries: object, comment?: string): string[] {
  if (entries instanceof Map && entries.size === 0) return [];
  const text = stringify({ [name]: entries }, { lineWidth: 0, aliasDuplicateObjects: false });
  return [comment ? `# ${comment}\n${text}` : text];
}

export function configText({ control, sections, pipelines, triggers }: Configuration, notes: string[]): string {
  const heading = [
    `# Imported from a data factory. \${NAME} is read from .env, the environment or the app settings.`,
    ...(notes.length > 0 ? ["#", "# To see to:", ...notes.map((note) => `# - ${note}`)] : []),
  ];
  return [
    `${heading.join("\n")}\n`,
    ...section("control", control),
    ...section("connections", sections.connections),
    ...section(
      "connectionTemplates",
      sections.templates,
      "Each {{Key}} is filled from the row of control.connectionTable that an object names.",
    ),
    ...section("pipelines", pipelines),
    ...section("triggers", triggers, "Enable a trigger once ADF's has been stopped. Until then it runs only by hand."),
  ].join("\n");
}
