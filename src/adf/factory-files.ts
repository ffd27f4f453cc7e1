import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { jsonIn, MEGABYTE, readText } from "../config/text-file";
import { listed, Refusal } from "../model/errors";
import { at, entriesAt, isRecord, textAt } from "../model/json";
import { isTemplate, type JsonFile, readTemplate } from "./arm-template";
import { Factory, kindNamed } from "./factory";

const LARGEST_FILE = 20 * MEGABYTE;
const LARGEST_FACTORY = 100 * MEGABYTE;
const MOST_ENTRIES = 50_000;
const WHAT_TO_GIVE = "Name the factory's Git folder, or an ARM template that was exported from it and unzipped";

function folderName(file: string): string {
  return path.basename(path.dirname(file));
}

function isInGitFolder(file: string): boolean {
  return kindNamed(folderName(file)) !== undefined || /^factory$/i.test(folderName(file));
}

/** Shallowest first. */
function listJson(root: string, isDeep: (folder: string) => boolean): string[] {
  const [folders, files] = [[root], [] as string[]];
  let seen = 0;
  for (const folder of folders) {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    seen += entries.length;
    if (seen > MOST_ENTRIES) throw new Refusal(`${root} holds more than ${MOST_ENTRIES} files. ${WHAT_TO_GIVE}.`);
    for (const entry of entries.filter(({ name }) => !/^\.|^node_modules$/.test(name))) {
      if (entry.isDirectory() && isDeep(entry.name)) folders.push(path.join(folder, entry.name));
      else if (entry.isFile() && /\.json$/i.test(entry.name)) files.push(path.join(folder, entry.name));
    }
  }
  return files;
}

/** A file that cannot be read is refused if it is plainly the factory's. A repository holds others too. */
function readAll(root: string, names: string[], named?: string): JsonFile[] {
  const bytes = names.reduce((sum, file) => sum + Math.min(statSync(file).size, LARGEST_FILE), 0);
  if (bytes > LARGEST_FACTORY)
    throw new Refusal(`${root} holds more than ${LARGEST_FACTORY / MEGABYTE} MB of JSON. ${WHAT_TO_GIVE}.`);
  return names.flatMap((file) => {
    try {
      const value = jsonIn(file, readText(file, LARGEST_FILE));
      if (value === undefined) throw new Refusal(`${file} is empty. Export it again, or remove it.`);
      return [{ file, value }];
    } catch (error) {
      if (file === named || isInGitFolder(file) || /^arm_?template/i.test(path.basename(file))) throw error;
      return [];
    }
  });
}

function gitFactories(files: JsonFile[]): Factory[] {
  const byRoot = new Map<string, Factory>();
  for (const { file, value } of files.filter(({ file }) => isInGitFolder(file))) {
    const root = path.dirname(path.dirname(file));
    const factory = byRoot.get(root) ?? new Factory([root]);
    byRoot.set(root, factory);
    const [kind, properties] = [kindNamed(folderName(file)), at(value, "properties")];
    if (kind) factory.add(kind, { name: textAt(value, "name") ?? path.parse(file).name, properties });
    else factory.addGlobalParameters(entriesAt(properties, "globalParameters"));
  }
  return [...byRoot.values()];
}

function isParameters(file: JsonFile): boolean {
  return isRecord(at(file.value, "parameters")) && !isTemplate(file);
}

/** ARMTemplateParametersForFactory.json goes with ARMTemplateForFactory.json, and main.parameters.json with main.json. */
function goTogether(template: JsonFile, parameters: JsonFile): boolean {
  const key = ({ file }: JsonFile): string =>
    path.join(path.dirname(file), path.basename(file.toLowerCase()).replace(/parameters|[^a-z\d]/g, ""));
  return key(template) === key(parameters);
}

/** A template that another links to is a part of that one. */
function armFactories(templates: JsonFile[], files: JsonFile[], given?: JsonFile): Factory[] {
  const parameterFiles = files.filter(isParameters);
  const factories = templates.map((template) =>
    readTemplate(template, given ?? parameterFiles.find((file) => goTogether(template, file)), files),
  );
  const parts = new Set(factories.flatMap((factory) => factory.files.slice(1)));
  return factories.filter((factory) => !parts.has(factory.files[0] as string));
}

function factoriesOfFile(file: string): Factory[] {
  if (/\.zip$/i.test(file)) throw new Refusal(`${file} is an archive. ${WHAT_TO_GIVE}.`);
  const folder = path.dirname(file);
  const beside = listJson(folder, (name) => /templates?$/i.test(name));
  const files = readAll(folder, [...new Set([file, ...beside])], file);
  const named = files[0] as JsonFile;
  if (isTemplate(named)) return armFactories([named], files);
  if (!isParameters(named)) throw new Refusal(`${file} is not an ARM template. ${WHAT_TO_GIVE}.`);
  const templates = files.filter(isTemplate);
  const own = templates.filter((template) => goTogether(template, named));
  return armFactories(own.length > 0 ? own : templates, files, named);
}

function factoriesOfFolder(folder: string): Factory[] {
  const root = kindNamed(path.basename(folder)) && !existsSync(path.join(folder, "pipeline")) ? `${folder}/..` : folder;
  const files = readAll(
    root,
    listJson(path.resolve(root), () => true),
  );
  const templates = files.filter(
    (file) => isTemplate(file) && /Microsoft\.DataFactory|templateLink/i.test(JSON.stringify(file.value)),
  );
  return [...gitFactories(files), ...armFactories(templates, files)];
}

/**
 * The factory at this path that `suits`. A repository may hold it in several forms: then it is the one nearest the
 * top, and a Git folder before a template.
 */
export function readFactory(given: string, suits: (factory: Factory) => boolean): Factory {
  const start = path.resolve(given);
  if (!existsSync(start)) throw new Refusal(`There is nothing at ${start}. ${WHAT_TO_GIVE}.`);
  const all = statSync(start).isDirectory() ? factoriesOfFolder(start) : factoriesOfFile(start);
  const depth = ({ files: [file = ""] }: Factory): number => file.split(path.sep).length;
  const suitable = all.filter(suits).sort((a, b) => depth(a) - depth(b));
  const [first] = suitable;
  if (first) {
    const rivals = suitable.filter((other) => depth(other) === depth(first)).map(({ files }) => files[0] as string);
    if (rivals.length > 1) throw new Refusal(`${start} holds several factories. Name one of: ${listed(rivals)}.`);
    return first;
  }
  const pipelines = new Set(all.flatMap((factory) => factory.all("pipeline").map(({ name }) => name)));
  if (pipelines.size === 0) throw new Refusal(`${start} holds no pipelines. ${WHAT_TO_GIVE}.`);
  throw new Refusal(
    `${start} holds no metadata-driven copy task: no pipeline looks up rows by CopyEnabled and copies each. ` +
      `Its pipelines: ${listed(pipelines)}. Try another branch, or run "tidemark init" to start afresh.`,
  );
}
