// Turns the steps of a CI job into candidates for checks.

import type { Env } from "../../platform/programs.ts";
import { type Call, PROVIDED } from "../../shell/follow.ts";
import { type Group, groupsIn, type Range } from "../../shell/groups.ts";
import { fromRoot, ROOT } from "../../shell/named-files.ts";
import { isInstall } from "../../shell/programs.ts";
import { type Command, pathFrom, readScript } from "../../shell/script.ts";
import { type Candidate, callsOf, projectsOf } from "./candidates.ts";
import { kindOf } from "./check-kind.ts";
import type { Checkout } from "./checkout.ts";
import { lineOf, withLauncher } from "./ci-line.ts";
import type { DetectedProject } from "./projects.ts";
import {
  CI_SECRET,
  CI_VALUE,
  type Job,
  MAY_FAIL,
  NEEDS_SERVICES,
  never,
  type Obstacle,
  OWN_ACTION,
  type Script,
  unreadStep,
} from "./steps.ts";
import { isDependencyProgram, missingTool } from "./tools.ts";
import {
  checkoutVariablesIn,
  exportedBy,
  fromScript,
  isWithheld,
  lackingIn,
  needsSecret,
  SHARED,
  UNSET,
} from "./variables.ts";
import { kindOfCalls, obstacleIn, purposeOf, worstOf } from "./words.ts";

const ONLY_IN_CI = never("uses a value that only CI has");
const NOT_PASSED_ON = never("counts only if it is under `env` in .oms.json");
const VARIABLE = /\$\{(\w+)\}|\$(\w+)/g;
/** These only print, or set up the shell. */
const QUIET =
  /^(echo|printf|true|:|set|shopt|export|declare -x|unset|cd|pushd|popd|pwd|ls|cat|which|env|printenv|sleep)( |$)|^\S+ (--)?version$|^exit 0$/;
const EXPORTS_ALL = /\bset -(\w*a|o allexport)/;
const FAILS = /^(false|exit [^0])/;
const ASSERTS = /^(e?grep|test|\[\[?|diff|cmp|false|exit|git grep|git diff .*--(exit-code|quiet|check))( |$)/;
const PREPARES = /^(cp|mkdir|touch|chmod|ln|echo|printf)$/;
/** A path that may lie outside the checkout, or that is computed. */
const LEAVES_CHECKOUT = /(^|[\s"'>=])(\/|~|\.\.)|[$`]/;
const REVISION = /^(origin|upstream)\/|^HEAD[~^]|\w\.\.\.?(\w|$)|^(main|master|develop|trunk)$/;

function obstacleOfCi(run: string, env: Env, isInRepository: boolean): Obstacle | null {
  if (needsSecret(env) || run.includes(CI_SECRET)) return never("needs a secret");
  if (
    run.includes(CI_VALUE) ||
    readScript(run).inherited.some(
      (name) => /^[a-z_]/i.test(name) && !["HOME", "PATH", "PWD", ...SHARED].includes(name),
    )
  )
    return ONLY_IN_CI;
  return isInRepository ? null : never("runs in a folder that CI makes");
}

/** What keeps a bare assertion, which runs no tool and no script, from saying anything about a checkout. */
function obstacleOfAssertion(text: string, calls: readonly Call[]): Obstacle | null {
  const lines = calls.map(({ inner }) => inner.join(" ")).filter((line) => !/^(echo|printf)( |$)/.test(line));
  if (lines.length > 0 && lines.every((line) => FAILS.test(line)) && !/^(if|case) |\|\|/.test(text))
    return never("only fails the job when a CI condition is met");
  return null;
}

/** In a check's checkout every file differs from every earlier commit. */
const comparesCommits = ({ inner: [program, ...words], within }: Call): boolean =>
  within === "line" && program === "git" && words.some((word) => REVISION.test(word));

/** Such a tool keeps the project's dependencies to itself, so no other command would find them. */
function installsForItself(project: DetectedProject | undefined, root: Checkout): Obstacle | null {
  const test = project?.setup ? project.checks.find((check) => kindOf(check) === "test") : undefined;
  const [call] = project && test ? callsOf({ run: test.run, cwd: project.folder }, root) : [];
  return call ? obstacleIn(call) : null;
}

/** `command` is the first of its statement. Null for a statement that only prints, or that set-up replaces. */
function fromStatement(
  command: Command,
  script: Script,
  job: Job,
  all: readonly DetectedProject[],
  root: Checkout,
): Candidate | null {
  const { text, isSimple, mayFail } = command.statement;
  const folder = fromRoot(command.statement.cwd);
  const cwd = folder && root.has(folder) ? folder : ".";
  const written = callsOf({ run: isSimple ? command.written.join(" ") : text, cwd }, root);
  const isIdle = ({ words, files }: Call): boolean =>
    (QUIET.test(words.join(" ")) && !files.some(({ use }) => use === "run")) || isInstall(words);
  const writesFile = readScript(text).outputs.length > 0 && !/GITHUB_(OUTPUT|STEP_SUMMARY)|\/dev\//.test(text);
  const leavesSomething = writesFile || text.includes("GITHUB_ENV");
  if (written.every(isIdle) && !leavesSomething) return null;
  // The first of several commands does not speak for the others.
  const runsTests = !isSimple && written.some((call) => purposeOf(call)?.kind === "test");
  const kind = runsTests ? "test" : kindOfCalls(written);
  const isOwn = written.some(
    (call) =>
      call.called.some(Boolean) || (call.files.some(({ use }) => use === "run") && purposeOf(call)?.kind !== "build"),
  );
  const asserts = ({ inner, isRead }: Call): boolean =>
    !isRead && (text.startsWith("if ") ? FAILS : ASSERTS).test(inner.join(" "));
  const isCheck = kind || isOwn || written.some(asserts);
  if (!isCheck && script.isRepeated) return null;
  const prepares =
    !isCheck && written.every(({ words: [program = ""] }) => PREPARES.test(program)) && !LEAVES_CHECKOUT.test(text);
  const projects = projectsOf(written, cwd, all);
  const own = readScript(text).assigned;
  const env = { ...checkoutVariablesIn(text), ...script.env, ...fromScript(command.variables) };
  const exported = Object.assign({}, script.env, ...readScript(script.text).commands.map(exportedBy));
  const isSeen = (name: string): boolean => name in exported || text.includes(name) || EXPORTS_ALL.test(script.text);
  const read = Object.fromEntries(Object.entries(env).filter(([name]) => !own.includes(name) && isSeen(name)));
  const words = withLauncher(command, written, projects[0]);
  // CI may have put a dependency's program on PATH, as the action setup-biome does.
  const isInstalled = isDependencyProgram(words[0] ?? "") && !missingTool(written, all, root);
  const launcher = (isInstalled && projects[0]?.ecosystem.commands?.launcher) || [];
  const run = prepares ? text : lineOf(command, [launcher, words].flat(), read, script, cwd);
  const calls = callsOf({ run, cwd }, root);
  const rewrites = kind === "lint" && calls.some((call) => call.words.some((word) => /^--(write|fix)$/.test(word)));
  const obstacle = worstOf([
    ...written.map(obstacleIn).filter((one) => one?.isHarmful),
    ...calls.map(obstacleIn),
    mayFail ? MAY_FAIL : null,
    // A linter or a build does not use the service that its job starts.
    script.obstacle === NEEDS_SERVICES && kind && kind !== "test" ? null : script.obstacle,
    obstacleOfCi(run, env, cwd === folder),
    isCheck && !kind && !isOwn ? obstacleOfAssertion(text, written) : null,
    isCheck && written.some(comparesCommits) ? never("needs the history of a pull request") : null,
    rewrites ? { reason: "rewrites files" } : null,
    isCheck || prepares
      ? installsForItself(projects[0], root)
      : { reason: "is neither a check that OMS knows nor a script of the project" },
    command.statement.isDefinition || /^(source|\.)$/.test(command.words[0] ?? "")
      ? never("prepares the shell of the steps after it")
      : null,
  ]);
  return {
    run,
    cwd,
    source: job.source,
    kind,
    job,
    projects,
    calls,
    written: text,
    isOwn,
    isSimple,
    ...(prepares && { prepares, name: "prepare" }),
    obstacle: obstacle ?? missingTool(calls, all, root),
  };
}

/** Something of CI's that is only reported. */
function named({ text, cwd, obstacle }: Omit<Script, "env">, job: Job): Candidate {
  return { run: text, cwd, source: job.source, kind: null, job, projects: [], calls: [], obstacle: obstacle ?? null };
}

/** One candidate for each statement of a step, or for each group of statements that depend on each other. */
function fromStep(text: string, firsts: readonly Command[], read: (first: Command) => Candidate[]): Candidate[] {
  const isIn = ({ statement }: Command, { start, end }: Range): boolean =>
    start <= statement.start && statement.start < end;
  const fromGroup = ({ start, end, members }: Group, first: Command): Candidate[] => {
    const statement = {
      ...first.statement,
      text: text.slice(start, end),
      isSimple: false,
      mayFail: false,
      isDefinition: false,
    };
    const whole = read({ ...first, statement });
    if (!whole.some(({ obstacle }) => obstacle)) return whole;
    // The group is left out, but what means the same without it can still run.
    const apart = firsts
      .filter((command) => isIn(command, { start, end }))
      .flatMap((command) =>
        read(command).filter(
          ({ isSimple, obstacle }) => (isSimple && !obstacle) || !members.some((one) => isIn(command, one)),
        ),
      );
    return [...apart, ...whole];
  };
  const groups = groupsIn(text);
  return firsts.flatMap((command, at) => {
    const group = groups.find((one) => isIn(command, one));
    if (!group) return read(command);
    return firsts.findIndex((one) => isIn(one, group)) === at ? fromGroup(group, command) : [];
  });
}

export function fromJob(job: Job, all: readonly DetectedProject[], root: Checkout): Candidate[] {
  const lacking: string[] = [];
  const found = job.scripts.flatMap((script): Candidate[] => {
    const { cwd, env, obstacle } = script;
    if (script.isName) return [named(script, job)];
    const text = script.text.replace(VARIABLE, (whole, braced, bare) =>
      Object.hasOwn(env, braced ?? bare) ? String(env[braced ?? bare]) : whole,
    );
    const { commands, isWhole } = readScript(text, pathFrom(ROOT, cwd), {
      ...UNSET,
      ...PROVIDED,
      CI_SECRET,
    });
    if (!isWhole) return fromJob({ ...job, scripts: [unreadStep(text, never("does not parse"))] }, all, root);
    const firsts = commands.filter(({ statement }, at) => statement !== commands[at - 1]?.statement);
    if (!obstacle) lacking.push(...lackingIn(Object.assign({}, env, ...commands.map(exportedBy))));
    return fromStep(text, firsts, (command) =>
      [fromStatement(command, { ...script, text }, job, all, root) ?? []].flat(),
    );
  });
  if (found.some(({ obstacle }) => !obstacle))
    for (const name of new Set(lacking))
      found.push(
        named({ text: `the variable ${name}`, cwd: ".", obstacle: isWithheld(name) ? NOT_PASSED_ON : ONLY_IN_CI }, job),
      );
  // A bare assertion such as `test -f out.js`, or a copy of a file, depends on what the steps before it did.
  const gap = found.findIndex(({ obstacle, calls }) => obstacle === OWN_ACTION || (obstacle && calls.length > 0));
  return found.map((one, at) =>
    gap >= 0 && at > gap && !one.kind && !one.isOwn && !one.obstacle
      ? { ...one, obstacle: { reason: "follows a step that is left out" } }
      : one,
  );
}
