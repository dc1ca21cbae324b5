// What a command does, read from it and from the scripts and targets that it calls.
import { posix } from "node:path";
import type { CheckKind } from "../../campaign/verification.ts";
import type { Called, Scripts } from "../../ecosystems/ecosystem.ts";
import { collect } from "../../ecosystems/registry.ts";
import { folderOption } from "../dependencies/steps.ts";
import type { Checkout } from "./checkout.ts";
import { simplesOf } from "./shell.ts";
import type { Obstacle } from "./steps.ts";
import { isInert, kindOfName, layersOf, nameOf, obstacleIn, purposeOf } from "./words.ts";

const MAX_CALLS = 1000;
const SCRIPTS = collect(({ commands }) => commands?.scripts);
const READERS = collect(({ commands }) => commands?.called);
const INSTALLERS = collect(({ install }) => install?.installers);
const SHELL = /^((ba|z|da)?sh|source|\.)$/;

/** One simple command that a step runs, itself or through what it calls. */
export interface Call {
  words: readonly string[];
  cwd: string;
  /** The scripts or targets that it calls. */
  names: string[];
  /** What holds it: the step, a manifest's script, a task runner's target or a shell script. */
  within: "step" | "script" | "target" | "file";
  purpose: ReturnType<typeof purposeOf>;
  obstacle: Obstacle | null;
}

export interface Meaning {
  kind: CheckKind | null;
  calls: Call[];
  obstacle: Obstacle | null;
}

export function isInstall(words: readonly string[]): boolean {
  const text = words.join(" ");
  return INSTALLERS.some(({ command }) => text.match(command)?.index === 0);
}

function scriptsCalled(kind: Scripts, words: readonly string[], files: Checkout): Called[] {
  const inner = layersOf(words).find(([program = ""]) => kind.runners.test(nameOf(program)) || program === "node");
  if (!inner || !kind.runners.test(inner.join(" ")) || isInstall(inner)) return [];
  const own = inner.slice(1, inner.includes("--") ? inner.indexOf("--") : undefined);
  return (kind.foldersOf?.(inner, files) ?? ["."]).flatMap((folder) => {
    const scripts = kind.read(files.read(posix.join(folder, kind.manifest)));
    const names = kind.namedBy(
      own.flatMap((word) => word.split(/[\s,=]+/)),
      Object.keys(scripts),
    );
    return names.flatMap((name) => (scripts[name] === undefined ? [] : [{ name, text: scripts[name], folder }]));
  });
}

function fileCalled(words: readonly string[], files: Checkout): Called[] {
  const [program = "", ...rest] = layersOf(words).at(-1) ?? [];
  if (SHELL.test(program) && /^-\w*c$/.test(rest[0] ?? "")) return [{ name: "", text: rest[1] ?? "", folder: "." }];
  const path = SHELL.test(program) ? (rest.find((word) => !word.startsWith("-")) ?? "") : program;
  // Generated launchers are long, and say nothing of the project.
  if (path.startsWith("/") || path.includes("\0") || /(^|\/)(configure|gradlew|mvnw)$/.test(path)) return [];
  const text = SHELL.test(program) || path.includes("/") ? files.read(path) : "";
  return text && (SHELL.test(program) || /^#!.*\b(ba|z|da)?sh\b/.test(text) || path.endsWith(".sh"))
    ? [{ name: nameOf(path), text, folder: "." }]
    : [];
}

export function meaningOf(run: string, cwd: string, root: Checkout): Meaning {
  const calls: Call[] = [];
  const seen = new Set<string>();
  const follow = (text: string, from: string, within: Call["within"], outer: readonly string[]): void => {
    for (const { words, cwd: given } of simplesOf(text, from)) {
      if (isInert(words)) continue;
      const named = posix.join(given, folderOption(words.join(" ")));
      // A script may change to a folder that it works out, which is most often where it started.
      const cwd = [named, given].find((folder) => !/^(\/|\.\.)/.test(folder) && root.has(folder)) ?? from;
      const files = root.inside(cwd);
      const groups = {
        script: SCRIPTS.flatMap((kind) => scriptsCalled(kind, words, files)),
        target: READERS.flatMap((read) => layersOf(words).flatMap((layer) => read(layer, files))),
        file: fileCalled(words, root.inside(root.has(given) ? given : from)),
      };
      const names = Object.values(groups).flatMap((group) => group.map(({ name }) => name));
      const installs = isInstall(words);
      const purpose = names.length > 0 || installs ? null : purposeOf(words);
      calls.push({
        words,
        cwd,
        names,
        within,
        purpose,
        obstacle: obstacleIn(words, outer) ?? (installs ? { reason: "installs packages" } : null),
      });
      for (const [holder, group] of Object.entries(groups))
        for (const called of group) {
          const folder = posix.join(cwd, called.folder);
          const key = `${folder}\0${called.text}`;
          if (seen.has(key) || calls.length > MAX_CALLS) continue;
          seen.add(key);
          follow(called.text, folder, holder as Call["within"], [...outer, ...words]);
        }
    }
  };
  follow(run, cwd, "step", []);
  const obstacles = calls.flatMap(({ obstacle }) => obstacle ?? []);
  if (calls.length > MAX_CALLS) obstacles.push({ reason: "calls too many commands to be read" });
  return {
    kind: kindOfCalls(calls),
    calls,
    obstacle: obstacles.find(({ isHarmful }) => isHarmful) ?? obstacles[0] ?? null,
  };
}

/** What the step's own script is called counts first, unless it runs tests under another name. */
function kindOfCalls(calls: readonly Call[]): CheckKind | null {
  const own = calls[0]?.names.filter((name) => !/^(pre|post)/.test(name) || kindOfName(name)).slice(0, 1) ?? [];
  const named = own.map(kindOfName)[0] ?? null;
  const kinds = calls.flatMap(({ purpose, names }) => [purpose?.kind, ...names.map(kindOfName)]);
  const found = calls.map(({ purpose }) => purpose?.kind);
  if (named === "types" || named === "lint") return named;
  if (found.includes("test")) return "test";
  // "test:size" is no test of the code when all that it runs is a linter.
  if (
    named === "test" &&
    own[0] !== "test" &&
    calls.every(({ purpose, names }) => purpose || names.length > 0) &&
    found.some(Boolean)
  )
    return found.find(Boolean) ?? null;
  return named ?? (["test", "lint", "types", "build"] as const).find((kind) => kinds.includes(kind)) ?? null;
}
