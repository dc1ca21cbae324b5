// Takes one shell script apart, without running it or reading any file. The plugin's guard loads this on every tool
// call, so it imports nothing but the parser.
import { posix } from "node:path";
import {
  forEachChild,
  type ParsedScript,
  parse,
  type Command as Simple,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";

/** Stands in a word for whatever only running the script would tell. No real word can hold it. */
export const UNKNOWN = "\0";

/** The most passes through the bodies of `for` loops. After that, a loop's variable is unknown. */
const MAX_PASSES = 64;
/** Programs that only show or store the output that is piped to them. */
const SHOWS_OUTPUT = /^(tee|cat|tail|head)$/;

export type Variables = Record<string, string>;

/** The smallest part of a script that can be run alone and still mean the same: a command, a pipeline, a whole `if`. */
export interface Statement {
  text: string;
  /** Its offset in the script. */
  start: number;
  cwd: string;
  /** Whether it is one command, whose output is at most shown or stored. */
  isSimple: boolean;
  /** Whether the script goes on when it fails, as after `|| true` or `&`. */
  mayFail: boolean;
  /** Whether it only defines a function. */
  isDefinition: boolean;
}

export interface Command {
  /** The program and its arguments, unquoted and expanded. */
  words: string[];
  /** The same as they are written. */
  written: string[];
  /** The assignments before the program, as written. */
  assignments: string[];
  /** The variables that the script has set for it. */
  variables: Variables;
  cwd: string;
  /** Its output is `read` when it is captured or piped to another program, and `stored` when it goes to a file. */
  output: "read" | "stored" | "shown";
  /** The files that its input comes from and its output goes to. */
  stdin?: string;
  stdout?: string;
  statement: Statement;
}

export interface Script {
  commands: Command[];
  /** The files that output is sent to. */
  outputs: { path: string; cwd: string }[];
  /** Here-documents and here-strings, which may be another language's program. */
  inputs: string[];
  /** The variables that it sets. */
  assigned: string[];
  /** The functions that it defines. */
  functions: string[];
  /** The variables that it reads without having set them. */
  inherited: string[];
  /** False when a part did not parse, so that the rest may mislead. */
  isWhole: boolean;
  /** True when a path may depend on a `cd` or an assignment that need not have run. */
  isGuessed: boolean;
}

/** Where `path` leads from `cwd`. What is unknown stays so, even before a `..`. */
export function pathFrom(cwd: string, path: string): string {
  const whole = /^(\/|[A-Za-z]:[\\/])/.test(path) || path.startsWith(UNKNOWN) ? path : `${cwd}/${path}`;
  return whole.includes(UNKNOWN) ? whole : posix.normalize(whole).replace(/(.)\/$/, "$1");
}

/** `environment` has the variables that the script starts with, and `otherwise` stands for the value of any other. */
export function readScript(source: string, startIn = ".", environment: Variables = {}, otherwise = UNKNOWN): Script {
  const script: Script = {
    commands: [],
    outputs: [],
    inputs: [],
    assigned: [],
    functions: [],
    inherited: [],
    isWhole: true,
    isGuessed: false,
  };
  const root = parse(source);
  // In a script that is one `a && b && c`, nothing runs unless all before it succeeded.
  const certain = chainOf(root);
  const variables = new Map<string, string>();
  const printed = new Map<SyntaxNode, string>();
  const pushed: string[] = [];
  let [cwd, previous, passes] = [startIn, UNKNOWN, 0];

  function variable(name: string): string | undefined {
    if (name === "PWD") return cwd;
    if (variables.has(name)) script.isGuessed = true;
    else script.inherited.push(name);
    return variables.get(name) ?? (Object.hasOwn(environment, name) ? environment[name] : undefined);
  }

  function partValue(part: WordPart): string {
    if (part.type === "DoubleQuoted") return part.parts.map(partValue).join("");
    if (part.type === "BraceExpansion" || part.type === "ExtendedGlob")
      return /[$`]/.test(part.text) ? UNKNOWN : part.text;
    if ("value" in part) return part.value;
    if (part.type === "SimpleExpansion") return variable(part.text.slice(1)) ?? otherwise;
    if (part.type !== "ParameterExpansion") return printed.get(part) ?? UNKNOWN;
    const { operation, parameter, prefix, index } = part;
    const value = variable(parameter);
    if (prefix || (index && index.value !== "0")) return UNKNOWN;
    if (operation?.type !== "Default" || !/[-=]/.test(operation.operator))
      return operation ? UNKNOWN : (value ?? otherwise);
    // An argument may be anything, while a variable that nothing sets takes its default.
    return value || (/^\d|[@*]/.test(parameter) ? UNKNOWN : wordValue(operation.operand));
  }

  function wordValue(word: Word): string {
    const value = word.parts ? word.parts.map(partValue).join("") : word.value;
    if (!word.text.startsWith("~")) return value;
    return /^~(\/|$)/.test(word.text) ? (environment.HOME ?? UNKNOWN) + value.slice(1) : UNKNOWN;
  }

  /** The shell splits the value of a variable that stands unquoted. */
  const fieldsOf = (word: Word): string[] =>
    /^\$(\w+|\{.*\})$/.test(word.text) ? wordValue(word).split(/\s+/).filter(Boolean) : [wordValue(word)];

  function assign(name: string, value: string): void {
    // Either of two assignments may be the one that ran.
    variables.set(name, (variables.get(name) ?? value) === value ? value : UNKNOWN);
    script.assigned.push(name);
  }

  function enter(folder: string): void {
    [previous, cwd] = [cwd, folder];
  }

  function call(node: Simple, statement: Statement, isRead: boolean): void {
    const all = node.name ? [node.name, ...node.args] : [];
    const words = all.flatMap((word) => (word.type === "Word" ? fieldsOf(word) : word.text));
    if (words.length === 0) return;
    const [stdin, stdout] = [/^0?<(?![<&])/, /^1?>(?!&|\s*\/dev\/)/].map((start) => {
      const redirect = node.redirects.find(({ pos, end }) => start.test(source.slice(pos, end)));
      return redirect && "target" in redirect && redirect.target ? wordValue(redirect.target) : undefined;
    });
    script.commands.push({
      words,
      written: all.map(({ text }) => text),
      assignments: node.prefix.flatMap((item) => (item.type === "Assignment" ? item.text : [])),
      variables: Object.fromEntries(variables),
      cwd,
      output: isRead ? "read" : stdout ? "stored" : "shown",
      stdin,
      stdout,
      statement,
    });
    const [program, ...rest] = words;
    if (program === "read" || (program === "printf" && rest[0] === "-v"))
      for (const name of rest.filter((word) => /^\w+$/.test(word))) assign(name, UNKNOWN);
    if (program === "popd") enter(pushed.pop() ?? UNKNOWN);
    if (program !== "cd" && program !== "pushd") return;
    if (!certain.includes(node)) script.isGuessed = true;
    if (program === "pushd") pushed.push(cwd);
    const target = rest.find((word) => !/^-./.test(word)) ?? environment.HOME ?? UNKNOWN;
    enter(target === "-" ? previous : pathFrom(cwd, target));
  }

  function statementOf(node: SyntaxNode, isInBackground = false): Statement {
    const last = node.type === "AndOr" && node.operators.at(-1) === "||" ? node.commands.at(-1) : undefined;
    const text = source.slice(node.pos, node.end);
    const isExcused = /^(true|:|echo|exit 0|\w+=\S*$)( |$)/.test(last ? source.slice(last.pos, last.end) : "");
    // In `grep x && exit 1 || true`, the script has ended before it reaches the excuse.
    const mayFail = isInBackground || (isExcused && !/\bexit [^0]/.test(text));
    const isShown = node.type === "Pipeline" && node.prefixes.every(({ type }) => type === "Time") && isOnlyShown(node);
    const isSimple = (isShown ? node.commands[0] : node)?.type === "Command";
    return {
      text,
      start: node.pos,
      cwd,
      mayFail,
      isDefinition: node.type === "Function",
      isSimple: isSimple && !/\$\(|`|<|>\(/.test(text),
    };
  }

  function visit(node: SyntaxNode, outer: Statement | null, isRead: boolean): void {
    const isInBackground = node.type === "Statement" && node.background;
    const statement = outer ?? (isSequence(node) && !isInBackground ? null : statementOf(node, isInBackground));
    const [outside, count] = [cwd, script.commands.length];
    if (node.type === "For") {
      for (const word of node.wordlist ?? []) visit(word, statement, isRead);
      const values = node.wordlist?.flatMap(fieldsOf) ?? [];
      passes += values.length;
      for (const value of values.length > 0 && passes <= MAX_PASSES ? values : [UNKNOWN]) {
        variables.delete(node.name.value);
        assign(node.name.value, value);
        visit(node.body, statement, isRead);
      }
    } else if (node.type === "Pipeline") {
      for (const part of node.commands) {
        visit(part, statement, isRead || (part !== node.commands.at(-1) && !isOnlyShown(node)));
        if (node.commands.length > 1) cwd = outside;
      }
    } else {
      const captures = node.type === "CommandExpansion" || node.type === "ProcessSubstitution";
      forEachChild(node, (child) => visit(child, statement, isRead || captures));
    }
    if (node.type === "Command" && statement) {
      call(node, statement, isRead);
      // An assignment before a program holds for that program alone.
      for (const item of node.name ? node.prefix : []) if (item.type === "Assignment") variables.delete(item.name);
    }
    if (node.type === "TestCommand" && statement) {
      const words = ["[["];
      script.commands.push({ words, written: words, assignments: [], variables: {}, cwd, output: "shown", statement });
    }
    if (node.type === "Subshell" || node.type === "Script") cwd = outside;
    if (node.type === "Script" && node.errors?.length) script.isWhole = false;
    if (node.type === "CommandExpansion")
      printed.set(node, pathPrinted(script.commands.slice(count).at(-1), environment));
    if (node.type === "Assignment")
      assign(node.name, node.value.type === "Word" && !node.append ? wordValue(node.value) : UNKNOWN);
    if (node.type === "Function") script.functions.push(node.name.value);
    if (node.type === "HereDoc") script.inputs.push(node.body.text);
    if (node.type === "HereString" && node.target) script.inputs.push(wordValue(node.target));
    if (node.type === "Redirect" && node.operator.includes(">")) {
      const path = node.target ? wordValue(node.target) : UNKNOWN;
      if (node.operator !== ">&" || !/^(\d+-?|-)$/.test(path)) script.outputs.push({ path, cwd });
    }
  }

  visit(root, null, false);
  return script;
}

function isChain(node: SyntaxNode): node is SyntaxNode & { type: "AndOr" } {
  return node.type === "AndOr" && node.operators.every((operator) => operator === "&&");
}

const programOf = (node: SyntaxNode): string => (node.type === "Command" && node.name?.value) || "";

const isOnlyShown = ({ commands }: SyntaxNode & { type: "Pipeline" }): boolean =>
  commands.slice(1).every((node) => SHOWS_OUTPUT.test(programOf(node)));

/** Whether each of its parts must succeed in turn. In `grep x && exit 1` and `[ -f x ] && y`, the first is a condition. */
function isSequence(node: SyntaxNode): boolean {
  if (!isChain(node)) return /^(Script|CompoundList|Statement|Subshell|BraceGroup)$/.test(node.type);
  return !node.commands.some(
    (part) => /^(TestCommand|BraceGroup)$/.test(part.type) || /^(exit|false|test|\[)$/.test(programOf(part)),
  );
}

/** What the commands print with which scripts usually find a folder. */
function pathPrinted(command: Command | undefined, environment: Variables): string {
  const [program, ...rest] = command?.words ?? [];
  const path = rest.findLast((word) => !word.startsWith("-")) ?? UNKNOWN;
  if (!command) return UNKNOWN;
  if (program === "pwd") return command.cwd;
  if (program === "mktemp") return `${path.includes("/") ? posix.dirname(path) : "/tmp"}/${UNKNOWN}`;
  if (program === "git" && rest.includes("--show-toplevel")) return environment.GIT_WORK_TREE ?? UNKNOWN;
  if (path.includes(UNKNOWN)) return UNKNOWN;
  if (program === "dirname") return posix.dirname(path);
  return program === "realpath" || program === "readlink" ? pathFrom(command.cwd, path) : UNKNOWN;
}

/** The links of a script that is one `a && (b) && c`, each with its inside if it is a subshell. Any other script has none. */
export function linksOf(source: string): { text: string; subshell?: string }[] {
  return chainOf(parse(source)).map(({ type, pos, end }) => ({
    text: source.slice(pos, end),
    subshell: type === "Subshell" ? source.slice(pos + 1, end - 1) : undefined,
  }));
}

function chainOf({ commands: [first, second] }: ParsedScript): readonly SyntaxNode[] {
  if (!first || second || first.background) return [];
  return first.command.type !== "AndOr" ? [first.command] : isChain(first.command) ? first.command.commands : [];
}
