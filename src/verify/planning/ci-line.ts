// Writes one statement of a CI step as a command that means the same by itself.
import { collect } from "../../ecosystems/registry.ts";
import type { Env } from "../../platform/programs.ts";
import type { Call } from "../../shell/follow.ts";
import { nameOf } from "../../shell/programs.ts";
import { type Command, readScript } from "../../shell/script.ts";
import type { DetectedProject } from "./projects.ts";
import { PIPEFAIL, type Script } from "./steps.ts";
import { assignmentsOf, SHARED } from "./variables.ts";
import { purposeOf } from "./words.ts";

/** OMS asks for its own reports, and the plug-ins that write these are often installed by CI alone. */
const REPORT_OPTION = / --(cov-(branch|append)|(cov(-[a-z-]+)?|junit-?xml)(=\S+| (?!-)\S+)?)(?= |$)/g;
/** CI's shell stops at the first failure, in a loop too. */
const STRICT = "set -e; ";
const ADAPTERS = collect(({ commands }) => commands?.asCheck);

/** The command with its tool started as the manifests start it, since that is the way which the set-up provides for. */
export function withLauncher(simple: Command, calls: readonly Call[], project: DetectedProject | undefined): string[] {
  const purpose = calls[0] && purposeOf(calls[0]);
  const tool = purpose?.tool;
  const at = simple.words.findIndex((word) => nameOf(word) === tool);
  const usual = project?.checks
    .map(({ run }) => run.split(" "))
    .find((words) => words.some((word) => nameOf(word) === tool));
  if (
    !usual ||
    at < 0 ||
    simple.words.length !== simple.written.length ||
    usual.includes("&&") ||
    (at > 0 && project?.setup?.startsWith(`${simple.words[0]} `))
  )
    return simple.written;
  const launcher = usual.slice(0, usual.findIndex((word) => nameOf(word) === tool) + 1);
  const written = simple.written.slice(at + 1);
  // An interpreter's -m lets tests import from the current folder, which they cannot do in a CI that does without it.
  const addsFolder = purpose?.kind === "test" && launcher.includes("-m") && simple.words[at - 1] !== "-m";
  return [...(addsFolder ? launcher.slice(-1) : launcher), ...written];
}

export function lineOf(command: Command, words: readonly string[], env: Env, script: Script, cwd: string): string {
  const { text, isSimple } = command.statement;
  const assignments = [...assignmentsOf(env, cwd), ...(isSimple ? command.assignments : [])].map((one) =>
    one.replace(/^(\w+)=(?!"?\$)/, (whole, name) =>
      SHARED.includes(name) ? `${name}="$${name}${name.endsWith("PATH") ? ":" : " "}"` : whole,
    ),
  );
  const exported = assignments.length > 0 ? `export ${assignments.join(" ")}; ` : "";
  const pipefail = text.includes("|") && /\bset -.*pipefail/.test(script.text) ? PIPEFAIL : "";
  const prelude = preludeOf(command, script);
  if (!isSimple) return `${prelude}${STRICT}${pipefail}${exported}${text}`;
  const line = ADAPTERS.reduce((last, adapt) => adapt(last), words.join(" ").replace(REPORT_OPTION, ""));
  // An assignment before a command does not reach the command's own words.
  const usesVariables = readScript(line).inherited.some((name) => name in env);
  return prelude + (usesVariables ? exported + line : [...assignments, line].join(" "));
}

/**
 * The earlier statements of its step without which a statement means something else: the options for its patterns, and
 * the functions that it calls. Each has a line of its own, since some options change how Bash reads the next.
 */
function preludeOf({ statement: { start, text } }: Command, script: Script): string {
  const { commands, functions } = readScript(script.text);
  const callsFunction = readScript(text).commands.some(({ words: [program = ""] }) => functions.includes(program));
  const isNeeded = ({ words, statement }: Command): boolean =>
    statement.isDefinition ? callsFunction : words[0] === "shopt" && statement.isSimple && /[*?[(]/.test(text);
  const needed = commands.filter((one) => one.statement.start < start && isNeeded(one));
  return [...new Set(needed.map(({ statement }) => `${statement.text}\n`))].join("");
}
