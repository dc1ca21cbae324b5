// Takes shell scripts apart, without running them.
import { posix } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import type { Env } from "./steps.ts";

const MAX_SCRIPT_CHARS = 200_000;
const ROOT_VARIABLE = /^\$\{?(GITHUB_WORKSPACE|CI_PROJECT_DIR)\}?/;

export interface Simple {
  /** The program and its arguments, unquoted. */
  words: string[];
  /** The same as they are written. */
  written: string[];
  /** The assignments before the program, as written. */
  assignments: string[];
  cwd: string;
  /** What the script has exported so far. */
  exported: Env;
  /** Whether the script runs it on every pass and fails with it, so that it can stand alone as a check. */
  isPlain: boolean;
}

/** Every simple command of a script, in order, each with the folder in which it runs. */
export function simplesOf(script: string, start: string): Simple[] {
  const found: Simple[] = [];
  let cwd = start;
  let exported: Env = {};
  const pushed: string[] = [];
  const add = (node: Command, isPlain: boolean): void => {
    const all = node.name ? [node.name, ...node.args] : [];
    const words = all.map((word) => (word.type === "Word" ? word.value : word.text));
    const own = node.prefix.flatMap((item) => (item.type === "Assignment" ? [item.text] : []));
    const [program, target = "."] = words;
    if (program === "pushd") pushed.push(cwd);
    if (program === "popd" || (program === "cd" && target === "-")) cwd = pushed.pop() ?? start;
    else if (program === "cd" || program === "pushd") {
      const from = ROOT_VARIABLE.test(target) || target.startsWith("/") ? "" : cwd;
      cwd = posix.join(from, target.replace(ROOT_VARIABLE, "."), ".").replace(/(.)\/$/, "$1");
    } else if (!program || program === "export") {
      const pairs = [...own, ...words.slice(1)].map((text) => text.match(/^(\w+)=(["']?)(.*)\2$/s) ?? []);
      for (const [, name, , value = ""] of pairs) if (name) exported = { ...exported, [name]: value };
    } else found.push({ words, written: all.map(({ text }) => text), assignments: own, cwd, exported, isPlain });
  };
  const visit = (node: SyntaxNode, isPlain: boolean): void => {
    const outside = cwd;
    if (node.type === "Command") add(node, isPlain);
    if (node.type === "Pipeline") {
      // What follows the first command only dresses its output, unless the first feeds it.
      for (const [index, part] of node.commands.entries())
        visit(part, isPlain && index === 0 && !node.prefixes.some(({ type }) => type === "Negation"));
    } else if (node.type === "AndOr") {
      const isExcused =
        node.operators.includes("||") && !/\bexit [1-9$]|\bfalse\b/.test(script.slice(node.pos, node.end));
      for (const [index, part] of node.commands.entries())
        visit(part, isPlain && !isExcused && !node.operators.slice(0, index).includes("||"));
    } else {
      const passes =
        /^(Script|CompoundList|Subshell|BraceGroup)$/.test(node.type) ||
        (node.type === "Statement" && !node.background);
      forEachChild(node, (child) => visit(child, isPlain && passes));
    }
    if (node.type === "Subshell") cwd = outside;
  };
  visit(parse(script.slice(0, MAX_SCRIPT_CHARS)), true);
  return found;
}
