// The commands behind the targets of make, just and Task, read without running them.
import { posix } from "node:path";
import type { Called, Files } from "./ecosystem.ts";
import { at, strings, table, yamlTable } from "./manifest.ts";

const MAX_EXPANSIONS = 4;
const MAX_RECIPE_CHARS = 100_000;

interface Target {
  needs: string[];
  lines: string[];
  folder?: string;
}

type Targets = Map<string, Target>;

const firstOf = (files: Files, names: readonly string[]): string =>
  names.map((name) => files.read(name)).find(Boolean) ?? "";

/** Makefiles and justfiles both have a heading with a colon, and indented commands under it. */
function readRules(text: string, heading: RegExp, reference: RegExp, given: Record<string, string>): Targets {
  const lines = text.replace(/\\\n\s*/g, " ").split("\n");
  const values = new Map(Object.entries(given));
  for (const line of lines) {
    const [, name, value = ""] = line.match(/^(?:export +)?([\w-]+)\s*[:?]*=\s*(.*)/) ?? [];
    if (name && !values.has(name)) values.set(name, value.replace(/^"(.*)"$/, "$1"));
  }
  const expand = (line: string): string => {
    let result = line;
    for (let round = 0; round < MAX_EXPANSIONS; round++)
      result = result.replace(reference, (_, name) => values.get(name) ?? `\${${name}}`).slice(0, MAX_RECIPE_CHARS);
    // Of make's functions, only these first two hold commands.
    return result
      .replace(/\$\((shell |foreach [^,]*,[^,]*,)/g, "$(")
      .replace(/(?<!\$)\$\((if|call|info|error|warning|wildcard|\w*subst|filter\S*|add\w+|\w*dir) /g, "$(: ")
      .replaceAll("$$", "$");
  };
  const targets: Targets = new Map();
  let current: Target[] = [];
  for (const line of lines) {
    const [, names, needs = "", inline] = (/^\s/.test(line) ? null : expand(line).match(heading)) ?? [];
    if (names) {
      current = names
        .trim()
        .split(/\s+/)
        .map((name) => {
          const target = targets.get(name) ?? { needs: [], lines: [] };
          if (!needs.includes("=")) target.needs.push(...(needs.match(/[^\s()|&]+/g) ?? []));
          targets.set(name, target);
          return target;
        });
    }
    const command = inline ?? (/^\s/.test(line) ? line : "");
    if (command.trim()) for (const target of current) target.lines.push(expand(command.trim()).replace(/^[@+-]+/, ""));
  }
  return targets;
}

export function makeTargets(files: Files, file?: string): Targets {
  const main = firstOf(files, file ? [file] : ["GNUmakefile", "makefile", "Makefile"]);
  const included = [...main.matchAll(/^-?include +([\w./ -]+)$/gm)].flatMap(([, paths = ""]) => paths.split(/ +/));
  const text = [main, ...included.map((path) => files.read(path))].join("\n");
  return readRules(text, /^([^\s:=#][^:=#]*)::?(?![:=])([^;#]*)(?:;(.*))?/, /\$[({]([\w-]+)[)}]/g, { MAKE: "make" });
}

export function justTargets(files: Files): Targets {
  const text = firstOf(files, ["justfile", "Justfile", ".justfile"]);
  return readRules(text, /^@?([\w-]+)(?: [^:]*)?:(?!=)([^#]*)/, /\{\{\s*([\w-]+)\s*\}\}/g, {});
}

export function taskTargets(files: Files): Targets {
  const { tasks } = yamlTable(firstOf(files, ["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"]));
  return new Map(
    Object.entries(table(tasks)).map(([name, task]) => {
      const commands = [at(task, "cmds") ?? at(task, "cmd") ?? task].flat();
      const others = [
        ...[at(task, "deps")].flat().map((one) => at(one, "task") ?? one),
        ...commands.map((one) => at(one, "task")),
      ];
      const lines = strings(commands.map((one) => at(one, "cmd") ?? one)).map((line) =>
        line.replace(/\{\{.*?\}\}/g, "$VALUE"),
      );
      return [name, { needs: strings(others), lines, folder: strings([at(task, "dir")])[0] }];
    }),
  );
}

/** The targets that a command names, then all that they need. */
export function calledTargets([program = "", ...words]: readonly string[], files: Files): Called[] {
  const file = words.includes("-f") ? words[words.indexOf("-f") + 1] : undefined;
  const runner = posix.basename(program).replace("gmake", "make");
  const targets =
    runner === "make"
      ? makeTargets(files, file)
      : runner === "just"
        ? justTargets(files)
        : runner === "task"
          ? taskTargets(files)
          : null;
  if (!targets) return [];
  const asked = words.filter((word, index) => !/^[-\d$]|=/.test(word) && !/^-[Cf]$/.test(words[index - 1] ?? ""));
  const first = targets.has("default") ? "default" : [...targets.keys()].find((name) => !/^\.|%/.test(name));
  const names = new Set(asked.length > 0 ? asked : strings([first]));
  const called: Called[] = [];
  for (const name of names) {
    const target = targets.get(name);
    if (!target) continue;
    for (const need of target.needs) names.add(need);
    // Each line has a shell of its own, so a `cd` ends with it.
    for (const text of target.lines.length > 0 ? target.lines : [""])
      called.push({ name, text, folder: target.folder ?? "." });
  }
  return called;
}
