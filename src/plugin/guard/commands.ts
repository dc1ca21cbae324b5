// Flattens a shell script into the programs that it would run, with as much of each word as can be known unrun.
import { homedir } from "node:os";
import { resolve } from "node:path";
import {
  type Command,
  forEachChild,
  type ParsedScript,
  parse,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";

/** Stands in a word for whatever only running the script would tell. No real word can hold it. */
export const UNKNOWN = "\0";

export interface Call {
  words: string[];
  /** Holds `UNKNOWN` after a `cd` to a place that cannot be told. */
  cwd: string;
}

export interface Script {
  calls: Call[];
  /** The files that output is sent to. */
  outputs: { path: string; cwd: string }[];
  /** The variables that it sets. */
  assigned: string[];
  /** Here-documents and here-strings, which may be another language's program. */
  inputs: string[];
  /** False when a part did not parse, so that the rest may mislead. */
  whole: boolean;
  /** True when a path may depend on a `cd` or an assignment that need not have run. */
  guessed: boolean;
}

export function readScript(source: string, startIn: string): Script {
  const script: Script = {
    calls: [],
    outputs: [],
    assigned: [],
    inputs: [],
    guessed: false,
    whole: !source.includes(UNKNOWN),
  };
  const variables = new Map([["HOME", homedir()]]);
  const used = new Set<string>();
  const root = parse(source);
  const certain = chainOf(root);
  let cwd = startIn;

  function partValue(part: WordPart): string {
    if (part.type === "DoubleQuoted") return part.parts.map(partValue).join("");
    if (part.type === "BraceExpansion" || part.type === "ExtendedGlob")
      return /[$`]/.test(part.text) ? UNKNOWN : part.text;
    if ("value" in part) return part.value;
    const name = /^\$\{?(\w+)\}?$/.exec(part.text)?.[1];
    const value = name === "PWD" ? cwd : variables.get(name ?? "");
    if (name && script.assigned.includes(name) && value !== UNKNOWN) used.add(name);
    // The shell would split such a value into several words.
    return value === undefined || (name !== "PWD" && name !== "HOME" && /\s/.test(value)) ? UNKNOWN : value;
  }

  function wordValue(word: Word): string {
    const value = word.parts ? word.parts.map(partValue).join("") : word.value;
    return /^~(\/|$)/.test(word.text) ? homedir() + value.slice(1) : word.text.startsWith("~") ? UNKNOWN : value;
  }

  function assign(name: string, value: string): void {
    // In a loop, an earlier use may see this value.
    if (used.has(name) && variables.get(name) !== value) script.whole = false;
    // Either of two assignments may be the one that ran.
    variables.set(name, script.assigned.includes(name) && variables.get(name) !== value ? UNKNOWN : value);
    script.assigned.push(name);
  }

  function call(command: Command): void {
    const { name, args } = command;
    if (!name) return;
    const words = [name, ...args].map((word) => (word.type === "Word" ? wordValue(word) : word.text));
    script.calls.push({ words, cwd });
    const [program, ...rest] = words;
    if (program === "read" || (program === "printf" && rest[0] === "-v")) {
      for (const variable of rest.filter((word) => /^\w+$/.test(word))) assign(variable, UNKNOWN);
    }
    if (program === "popd") cwd = UNKNOWN;
    if (program !== "cd" && program !== "pushd") return;
    if (!certain.includes(command)) script.guessed = true;
    const target = rest.find((word) => !/^-./.test(word)) ?? homedir();
    cwd = target === "-" || (cwd + target).includes(UNKNOWN) ? UNKNOWN : resolve(cwd, target);
  }

  function visit(node: SyntaxNode): void {
    const before = cwd;
    if (node.type === "For") {
      const [only, second] = node.wordlist ?? [];
      assign(node.name.value, only && !second ? wordValue(only) : UNKNOWN);
    }
    forEachChild(node, visit);
    if (node.type === "Script" && node.errors?.length) script.whole = false;
    if (node.type === "Subshell" || node.type === "Script" || node.type === "Pipeline") cwd = before;
    if (node.type === "Command") call(node);
    if (node.type === "Assignment")
      assign(node.name, node.value.type === "Word" && !node.append ? wordValue(node.value) : UNKNOWN);
    if (node.type === "HereDoc") script.inputs.push(node.body.text);
    if (node.type === "HereString" && node.target) script.inputs.push(wordValue(node.target));
    if (node.type === "Redirect" && node.operator.includes(">")) {
      const path = node.target ? wordValue(node.target) : UNKNOWN;
      if (node.operator !== ">&" || !/^(\d+-?|-)$/.test(path)) script.outputs.push({ path, cwd });
    }
  }

  visit(root);
  return { ...script, guessed: script.guessed || used.size > 0 };
}

/** The links of a script that is one `a && b && c`, in which nothing runs unless all before it succeeded. */
function chainOf({ commands: [first, second] }: ParsedScript): readonly SyntaxNode[] {
  const only = second ? undefined : first?.command;
  return only?.type === "AndOr" && only.operators.every((operator) => operator === "&&") ? only.commands : [];
}
