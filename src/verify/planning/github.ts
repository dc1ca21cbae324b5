// The jobs that GitHub Actions runs for a push or a pull request.

import { posix } from "node:path";
import { at, type Table, table, yamlTable } from "../../ecosystems/manifest.ts";
import type { Env } from "../../platform/programs.ts";
import type { CiFiles } from "./checkout.ts";
import { evaluate, fill, fillAll, mayHold, mustHold } from "./expressions.ts";
import { takePassedOn } from "./github-env.ts";
import { rowsOf, tables } from "./matrix.ts";
import {
  CI_VALUE,
  type Job,
  MAY_FAIL,
  NEEDS_SERVICES,
  never,
  OTHER_SYSTEM,
  OWN_ACTION,
  PIPEFAIL,
  type Script,
  unreadJob,
  unreadStep,
} from "./steps.ts";

const WORKFLOWS = ".github/workflows";
const MAX_NESTING = 3;
const WORKSPACE = "$GITHUB_WORKSPACE";
/** Actions that check out, install a toolchain or keep files, which OMS does in its own way, and OMS's own. */
const PLUMBING =
  /^actions\/(checkout|cache|(up|down)load-artifact)\b|\/(setup-[\w-]+|action-setup|rust-(toolchain|cache)|\.github\/actions\/verify)@/;
const CONDITION = never("has a condition that a change does not meet on Linux");
const ELSEWHERE = never("is defined in another repository");
const TOO_DEEP = never("is nested too deeply to read");
const UNREADABLE = never("is not a workflow that OMS can read");

interface Scope extends Table {
  env: Env;
}

export function githubJobs(files: CiFiles): Job[] {
  const names = files.list(WORKFLOWS).filter((name) => /\.ya?ml$/.test(name));
  return names.flatMap((name) => {
    const path = `${WORKFLOWS}/${name}`;
    const workflow = yamlTable(files.read(path));
    if (!workflow.jobs) return [unreadJob(path, path, UNREADABLE)];
    const events = eventsOf(workflow.on);
    try {
      return events.length > 0 ? jobsOf(files, path, workflow, events, {}, 0) : [];
    } catch (error) {
      // YAML can hold a value that contains itself. GitHub refuses such a workflow, so it runs nothing.
      if (error instanceof TypeError && error.message.includes("circular")) return [];
      throw error;
    }
  });
}

/** The `github` context of each event that ordinary changes set off. */
function eventsOf(on: unknown): Table[] {
  const names = typeof on === "string" || Array.isArray(on) ? [on].flat() : Object.keys(table(on));
  const push = table(at(on, "push"));
  const isForTags = push.tags && !push.branches && !push["branches-ignore"];
  const hasPulls = names.some((name) => /^(pull_request|merge_group)/.test(String(name)));
  return [
    ...(hasPulls ? [{ event_name: "pull_request", ref: "refs/pull/1/merge" }] : []),
    ...(names.includes("push") && !isForTags ? [{ event_name: "push", ref: "refs/heads/main" }] : []),
  ].map((event) => ({ ...event, ref_type: "branch", workspace: WORKSPACE, actor: "someone" }));
}

function inputsOf(declared: unknown, given: unknown, scope: Table): Table {
  const defaults = Object.entries(table(declared)).map(([name, input]) => [name, at(input, "default")]);
  const typed = (text: string): unknown => (text.includes(CI_VALUE) ? CI_VALUE : text === "false" ? false : text);
  const filled = fillAll({ ...Object.fromEntries(defaults), ...table(given) }, scope);
  return Object.fromEntries(Object.entries(filled).map(([name, text]) => [name, typed(text)]));
}

function jobsOf(files: CiFiles, path: string, workflow: Table, events: Table[], inputs: Table, depth: number): Job[] {
  return Object.entries(table(workflow.jobs)).flatMap(([id, value]): Job[] => {
    const job = table(value);
    const held = events.filter((event) => mayHold(job.if, { github: event, inputs }));
    const source = `${path}, job ${id}`;
    if (held.length === 0) return [unreadJob(source, `job ${id}`, CONDITION)];
    if (job["continue-on-error"] === true) return [unreadJob(source, `job ${id}`, MAY_FAIL)];
    const scopes = held.flatMap((github) =>
      linuxScopes(workflow, job, { github, inputs, runner: { os: "Linux", arch: "X64" } }),
    );
    const [scope] = scopes;
    if (!scope) return [unreadJob(source, `job ${id}`, OTHER_SYSTEM)];
    const title = [posix.parse(path).name, id, fill(job.name, scope)].join(" ");
    if (job.uses) {
      const called = String(job.uses).match(/^\.\/(\.github\/workflows\/[^/@]+)/)?.[1];
      if (!called || depth >= MAX_NESTING) return [unreadJob(source, String(job.uses), called ? TOO_DEEP : ELSEWHERE)];
      const inner = yamlTable(files.read(called));
      const given = inputsOf(at(inner, "on", "workflow_call", "inputs"), job.with, scope);
      return jobsOf(files, called, inner, held, given, depth + 1).map((one) => ({
        ...one,
        title: `${title} ${one.title}`,
      }));
    }
    const defaults = { ...table(at(workflow, "defaults", "run")), ...table(at(job, "defaults", "run")) };
    const steps = tables(job.steps);
    const checkout = steps.find(
      (step) => /^actions\/checkout@/.test(String(step.uses)) && !at(step, "with", "repository"),
    );
    const root = fill(at(checkout, "with", "path"), scope).replace(WORKSPACE, ".") || ".";
    const scripts = scopes.flatMap((row, index) => {
      const toolchains = steps.map((step) =>
        fill(at(step, "with", "toolchain") ?? String(step.uses).split("@")[1], row),
      );
      const own = scriptsOf(files, job.steps, row, defaults, { depth: 0, passedOn: {}, isCertain: true });
      const isNightly =
        toolchains.some((name) => /^(nightly|beta)/.test(name)) ||
        own.some(({ text }) => /\brustup (default|override)\b.*nightly/.test(text));
      const obstacle = isNightly ? { reason: "needs another toolchain" } : job.services ? NEEDS_SERVICES : undefined;
      return own.map((script) => ({
        obstacle,
        ...script,
        isRepeated: index > 0,
        cwd: posix.relative(`/${root}`, `/${script.cwd}`) || ".",
      }));
    });
    // Rows of a matrix mostly repeat the first, but one may have steps or variables of its own.
    const keys = scripts.map(({ text, cwd, env, obstacle }) => JSON.stringify([text, cwd, env, obstacle]));
    const distinct = scripts.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
    return [{ source, title, scripts: distinct }];
  });
}

function linuxScopes(workflow: Table, job: Table, outer: Table): Scope[] {
  const matrix = at(job, "strategy", "matrix");
  // A matrix that another job computes has values that only CI knows.
  const computed = new Proxy({}, { get: () => CI_VALUE });
  const rows = typeof matrix === "string" ? [computed] : rowsOf(matrix).map((row) => ({ ...row, ...computedIn(row) }));
  return rows
    .map((row) => ({ ...outer, matrix: row, env: {} }))
    .filter((scope) => !/windows|macos|^win|^mac|darwin/i.test(fill([job["runs-on"]].flat().join(" "), scope)))
    .map((scope) => withEnv(withEnv(scope, workflow.env), job.env));
}

function computedIn(row: Table): Table {
  const keys = Object.keys(row).filter((key) => typeof row[key] === "string" && row[key].includes("${{"));
  return Object.fromEntries(keys.map((key) => [key, CI_VALUE]));
}

function withEnv(scope: Scope, env: unknown): Scope {
  return { ...scope, env: { ...scope.env, ...fillAll(env, scope) } };
}

interface Progress {
  /** How many of the repository's own actions these steps are inside. */
  depth: number;
  /** The variables that the job's earlier steps have given to the later ones. Each step adds to it. */
  passedOn: Env;
  /** False inside an action that may not run. */
  isCertain: boolean;
}

function scriptsOf(files: CiFiles, steps: unknown, outer: Scope, defaults: Table, progress: Progress): Script[] {
  const { depth, passedOn } = progress;
  return tables(steps).flatMap((step): Script[] => {
    const scope = withEnv({ ...outer, env: { ...outer.env, ...passedOn } }, step.env);
    const isCertain = progress.isCertain && mustHold(step.if, scope);
    const mayFail = evaluate(fill(step["continue-on-error"], scope), {}) === true;
    const obstacle = !mayHold(step.if, scope) ? CONDITION : mayFail ? MAY_FAIL : null;
    const held = (scripts: Script[]): Script[] =>
      scripts.map((script) => (obstacle ? { ...script, obstacle } : script));
    if (String(step.uses).startsWith("./")) {
      const place = posix.join("/", String(step.uses));
      const action = yamlTable(files.read(`.${place}/action.yml`) || files.read(`.${place}/action.yaml`));
      const inner = { ...scope, inputs: inputsOf(action.inputs, step.with, scope) };
      const own = at(action, "runs", "steps");
      if (own && depth < MAX_NESTING)
        return held(scriptsOf(files, own, inner, {}, { depth: depth + 1, passedOn, isCertain }));
      return [unreadStep(String(step.uses), own ? TOO_DEEP : OWN_ACTION)];
    }
    // Actions that retry a command, or give it a display, take it as an input.
    const written =
      step.run ??
      (/retry|xvfb|headless/i.test(String(step.uses))
        ? (at(step, "with", "command") ?? at(step, "with", "run"))
        : null);
    if (!written)
      return !step.uses || PLUMBING.test(String(step.uses)) ? [] : [unreadStep(String(step.uses), ELSEWHERE)];
    const { shell: named, "working-directory": folder } = { ...defaults, ...step };
    const shell = fill(named, scope);
    if (shell && !/^(\S*\/)?(ba|z)?sh\b/.test(shell))
      return [unreadStep(String(step.name ?? written), never(`is written for ${shell}`))];
    const cwd = posix.join(fill(folder, scope).replace(WORKSPACE, "."), ".");
    const script = {
      text: (/^bash$|pipefail/.test(shell) ? PIPEFAIL : "") + fill(written, scope),
      cwd,
      env: scope.env,
    };
    if (!isCertain) return held([script]);
    const { variables, rest } = takePassedOn(script);
    Object.assign(passedOn, variables);
    return held([{ ...script, text: rest }]);
  });
}
