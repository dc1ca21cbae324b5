// Follows a command through wrappers, package scripts, task runners and shell scripts, to all that it calls.
import { posix } from "node:path";
import type { Files } from "../ecosystems/ecosystem.ts";
import { isManifest } from "../ecosystems/paths.ts";
import { scriptsCalled, targetsCalled } from "./called.ts";
import { Copies } from "./copies.ts";
import {
  filesAt,
  filesGiven,
  filesLoaded,
  filesRun,
  fromRoot,
  INTERPRETER,
  isShellScript,
  type NamedFile,
  ROOT,
} from "./named-files.ts";
import { isInert, isKnown, nameOf, staticCheckOf } from "./programs.ts";
import { type Command, pathFrom, readScript, UNKNOWN, type Variables } from "./script.ts";
import { findActions, folderOption, programName, SHELL, scriptGiven, unwrap } from "./wrappers.ts";

const MAX_CALLS = 10_000;
const MAX_DEPTH = 40;
const MAX_SCRIPT_CHARS = 1_000_000;
/** What CI, Git, make and npm provide to every script. */
export const PROVIDED: Variables = {
  ...{ GITHUB_WORKSPACE: ROOT, CI_PROJECT_DIR: ROOT, GIT_WORK_TREE: ROOT, HOME: "/<home>" },
  ...{ CC: "cc", CXX: "g++", RM: "rm", SHELL: "sh", npm_execpath: "npm", npm_node_execpath: "node" },
};

export interface Line {
  text: string;
  /** Where it starts, from the root. */
  folder: string;
}

/** One simple command that a line runs, itself or through what it calls. */
export interface Call {
  words: readonly string[];
  /** As it is written, with its assignments. */
  line: string;
  /** What the line and its scripts have set. */
  variables: Variables;
  /** The command without its wrappers. */
  inner: readonly string[];
  /** From the root. Where a script works its folder out, this is the last one that is known. */
  cwd: string;
  /** What holds it: the line, a manifest's script, a task runner's target, a shell script, or another's arguments. */
  within: "line" | "script" | "target" | "file" | "arguments";
  caller: Call | null;
  /** The scripts, targets and shell scripts that it calls, whose commands are calls too. Text that it is given has no name. */
  called: string[];
  files: NamedFile[];
  /** Whether something examines its output. */
  isRead: boolean;
  /** Whether its program is a function that its script defines. */
  isFunction?: boolean;
}

export interface Unfollowed {
  command: string;
  reason: string;
}

export interface Reading {
  calls: Call[];
  /** The lines, then the text of each script that they call. */
  commands: Line[];
  /** The names of the package scripts that run, or would if they existed. */
  scripts: Set<string>;
  unfollowed: Unfollowed[];
}

interface Scope extends Pick<Call, "within" | "caller"> {
  variables: Variables;
  depth: number;
  /** The here-documents of the script. */
  inputs?: readonly string[];
  functions?: readonly string[];
}

/** The folder in which a command works, once its own option has moved it. */
export function folderOf(words: readonly string[], cwd: string): string {
  const option = folderOption(words);
  return pathFrom(cwd, isManifest(posix.basename(option)) ? posix.dirname(option) : option);
}

/** With `isWide`, a package script is followed in every package that has one of its name. */
export function follow(lines: readonly Line[], files: Files, isWide = false): Reading {
  const reading: Reading = { calls: [], commands: [], scripts: new Set(), unfollowed: [] };
  const seen = new Set<string>();
  const copies = new Copies(files);

  function giveUp(words: readonly string[], reason: string): void {
    const command = words.join(" ").replaceAll(UNKNOWN, "…").slice(0, 200);
    if (!reading.unfollowed.some((one) => one.command === command)) reading.unfollowed.push({ command, reason });
  }

  function script(text: string, cwd: string, scope: Scope): void {
    const key = JSON.stringify([cwd, text, scope.variables]);
    if (seen.has(key)) return;
    seen.add(key);
    reading.commands.push({ text, folder: fromRoot(cwd) ?? "." });
    const by = scope.caller?.words ?? [text];
    if (text.length > MAX_SCRIPT_CHARS) giveUp(by, "its script is too long to read");
    const known = { ...PROVIDED, ...scope.variables };
    const { commands, inputs, functions, isWhole } = readScript(text.slice(0, MAX_SCRIPT_CHARS), cwd, known);
    if (!isWhole && scope.within !== "arguments") giveUp(by, "its script does not parse");
    for (const one of commands)
      command(one, { ...scope, inputs, functions, variables: { ...scope.variables, ...one.variables } });
  }

  function command(one: Partial<Command> & Pick<Command, "words" | "cwd">, scope: Scope): void {
    const { words, cwd: given, output, stdin, written = words, assignments = [] } = one;
    const { within, caller } = scope;
    if (reading.calls.length >= MAX_CALLS || scope.depth > MAX_DEPTH) {
      giveUp([lines[0]?.text ?? ""], "it calls too many commands to read");
      return;
    }
    const unwrapped = unwrap(words, given);
    const { inner, cwd: start } = unwrapped;
    copies.record({ ...one, words: [...inner], cwd: start });
    const folders = [isInert(inner) ? start : folderOf(inner, start), start].map(fromRoot);
    const cwd = folders.find((folder) => folder && files.has(folder)) ?? caller?.cwd ?? ".";
    // A line that stores its output keeps a log, while a script does so to compare it.
    const isRead = output === "read" || (output === "stored" && (within === "file" || within === "target"));
    const variables = { ...scope.variables, ...unwrapped.variables };
    const line = [...assignments, ...written].join(" ");
    const call: Call = { words, line, variables, inner, cwd, within, caller, called: [], files: [], isRead };
    call.isRead ||= Boolean(caller?.isRead && (within === "arguments" || caller.called.includes("")));
    if (scope.functions?.includes(words[0] ?? "")) call.isFunction = true;
    reading.calls.push(call);
    const inside = (holder: Call["within"], more: Variables = {}): Scope => ({
      within: holder,
      caller: call,
      variables: { ...variables, ...more },
      depth: scope.depth + 1,
    });
    const enter = (name: string, text: string, folder: string, next: Scope): void => {
      call.called.push(name);
      script(text, folder, next);
    };

    // Bash reads this file first, whichever program starts it.
    const startUp = isInert(inner) ? [] : filesAt(variables.BASH_ENV ?? "", start, files, "sourced");
    call.files.push(...startUp);
    for (const { path } of startUp) script(files.read(path), start, inside("file", { BASH_ENV: "" }));
    // An interpreter that is given no program reads one from its input.
    const readsInput = INTERPRETER.test(programName(inner[0])) && inner.slice(1).every((word) => word === "-");
    const input = readsInput && (stdin || !scope.inputs?.length) ? [stdin ?? UNKNOWN] : [];
    const text = input.length > 0 ? null : scriptGiven(inner, scope.inputs);
    if (text === UNKNOWN) giveUp(written, "the script that it runs is known only when it runs");
    else if (text !== null) enter("", text, start, inside(within));
    if (text !== null) return;
    for (const action of findActions(inner)) command({ words: action, cwd: start }, inside("arguments"));
    // Options also reach a program through variables, as in NODE_OPTIONS.
    const options = [...words, ...Object.values(variables).flatMap((value) => value.split(" "))];
    call.files.push(...filesLoaded(inner, isInert(inner) ? inner : options, start, files));
    if (isInert(inner)) return;

    const originals = [...inner, ...input].map((word) => copies.originalOf(word, start));
    const run = filesRun({ ...unwrapped, inner: originals }, files, "PATH" in variables);
    // "$@" stands for the caller's arguments, which are read where they are written.
    if (!run && !/^"?\$\{?[@*]/.test(written.at(-inner.length) ?? ""))
      giveUp(written, "the program that it runs is known only when it runs");
    call.files.push(...(run ?? []));
    for (const { name, text: body, folder } of scriptsCalled(inner, cwd, files, isWide)) {
      reading.scripts.add(name);
      if (body !== undefined) enter(name, body, pathFrom(ROOT, folder), inside("script"));
    }
    for (const { name, text: body, folder } of targetsCalled(inner, cwd, files))
      enter(name, body, pathFrom(ROOT, folder), inside("target", { CURDIR: pathFrom(ROOT, folder) }));
    const isOwn = call.called.length > 0 || Boolean(run?.length);
    const handedOn = call.called.length > 0 ? inner.indexOf("--") : isOwn || !isKnown(inner) ? 0 : -1;
    if (handedOn >= 0) guess(call, inner.slice(handedOn + 1), start, isOwn, inside("arguments"));
    // A familiar program may start a script too, as `git bisect run` does.
    else if (!isOwn && !staticCheckOf(inner))
      call.files.push(...inner.flatMap((word) => (word.endsWith(".sh") ? filesGiven(word, start, files, true) : [])));
    for (const { path, use } of call.files.slice(startUp.length)) {
      const isScript = isShellScript(path, files) || (run?.[0]?.path === path && SHELL.test(nameOf(inner[0])));
      // Generated launchers are long, and say nothing of the project.
      if ((use === "sourced" || (use === "run" && isScript)) && !/(^|\/)(configure|gradlew|mvnw)$/.test(path))
        enter(
          nameOf(path),
          files.read(path),
          start,
          inside("file", { 0: `${ROOT}/${path}`, BASH_SOURCE: `${ROOT}/${path}` }),
        );
    }
  }

  /** Any unfamiliar program may be a wrapper, so whatever its arguments could start is taken to be started. */
  function guess(call: Call, args: readonly string[], cwd: string, isOwn: boolean, scope: Scope): void {
    const startsCommand = (words: readonly string[]): boolean =>
      isKnown(words) ||
      unwrap(words).layers.length > 1 ||
      (INTERPRETER.test(programName(words[0])) && words[0] !== "." && words.length > 1) ||
      targetsCalled(words, call.cwd, files).length > 0;
    for (const [at, word] of args.entries()) {
      if (/\s/.test(word) && word[0] !== UNKNOWN) script(word.replace(/^--[\w-]+=/, ""), cwd, scope);
      else if (startsCommand(args.slice(at))) {
        command({ words: args.slice(at), cwd }, scope);
        // The command reads the rest, unless that word was only the value of an option.
        if (!args[at - 1]?.startsWith("-") || args[at - 1] === "--") return;
      }
      call.files.push(...filesGiven(word, cwd, files, isOwn));
    }
  }

  for (const { text, folder } of lines)
    script(text, pathFrom(ROOT, folder), { within: "line", caller: null, variables: {}, depth: 0 });
  return reading;
}
