// The jobs that GitHub Actions runs for a push or a pull request.
import { posix } from "node:path";
import { at, type Table, table, yamlTable } from "../../ecosystems/manifest.ts";
import type { Checkout } from "./checkout.ts";
import { evaluate, fill, fillAll, mayHold } from "./expressions.ts";
import { rowsOf, tables } from "./matrix.ts";
import { CI_VALUE, constantsIn, type Env, type Job, NEEDS_SERVICES, ONE_PART } from "./steps.ts";

const WORKFLOWS = ".github/workflows";
const MAX_WORKFLOWS = 100;
const MAX_NESTING = 3;
const MAX_ROWS_COMPARED = 12;
const WORKSPACE = "$GITHUB_WORKSPACE";

interface Scope extends Table {
  env: Env;
}

export function githubJobs(files: Checkout): Job[] {
  const names = files.list(WORKFLOWS).filter((name) => /\.ya?ml$/.test(name));
  return names.slice(0, MAX_WORKFLOWS).flatMap((name) => {
    const path = `${WORKFLOWS}/${name}`;
    const workflow = yamlTable(files.read(path));
    try {
      return jobsOf(files, path, workflow, eventsOf(workflow.on), {}, 0);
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

function jobsOf(files: Checkout, path: string, workflow: Table, events: Table[], inputs: Table, depth: number): Job[] {
  return Object.entries(table(workflow.jobs)).flatMap(([id, value]): Job[] => {
    const job = table(value);
    const github = events.find((event) => mayHold(job.if, { github: event, inputs }));
    if (!github || job["continue-on-error"] === true) return [];
    const scopes = linuxScopes(workflow, job, { github, inputs, runner: { os: "Linux", arch: "X64" } });
    const [scope] = scopes;
    if (!scope) return [];
    const title = [posix.parse(path).name, id, fill(job.name, scope)].join(" ");
    if (job.uses) {
      const called = String(job.uses).match(/^\.\/(\.github\/workflows\/[^/@]+)/)?.[1];
      if (!called || depth >= MAX_NESTING) return [];
      const inner = yamlTable(files.read(called));
      const given = inputsOf(at(inner, "on", "workflow_call", "inputs"), job.with, scope);
      return jobsOf(files, called, inner, [github], given, depth + 1).map((one) => ({
        ...one,
        title: `${title} ${one.title}`,
      }));
    }
    const folder = [job, workflow].map((level) => at(level, "defaults", "run", "working-directory")).find(Boolean);
    const [scripts = [], ...others] = scopes.map((row) => scriptsOf(files, job.steps, row, folder, 0));
    const steps = tables(job.steps);
    const checkout = steps.find(
      (step) => /^actions\/checkout@/.test(String(step.uses)) && !at(step, "with", "repository"),
    );
    const root = fill(at(checkout, "with", "path"), scope).replace(WORKSPACE, ".") || ".";
    const toolchains = steps.map((step) =>
      fill(at(step, "with", "toolchain") ?? String(step.uses).match(/@(nightly|beta)/)?.[1], scope),
    );
    return [
      {
        source: `${path}, job ${id}`,
        title: [
          title,
          ...toolchains,
          ...scripts.map(({ text }) => text.match(/\b(?:default|override)\b.*(nightly)/)?.[1]),
        ].join(" "),
        constants: constantsIn(JSON.stringify(workflow.jobs)),
        scripts: scripts.map((script) => {
          const varies = others.some((row) =>
            row.some(({ written, text }) => written === script.written && text !== script.text),
          );
          const obstacle = job.services ? NEEDS_SERVICES : varies ? ONE_PART : undefined;
          return { ...script, cwd: posix.relative(`/${root}`, `/${script.cwd}`) || ".", obstacle };
        }),
      },
    ];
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
    .slice(0, MAX_ROWS_COMPARED)
    .map((scope) => withEnv(withEnv(scope, workflow.env), job.env));
}

function computedIn(row: Table): Table {
  const keys = Object.keys(row).filter((key) => typeof row[key] === "string" && row[key].includes("${{"));
  return Object.fromEntries(keys.map((key) => [key, CI_VALUE]));
}

function withEnv(scope: Scope, env: unknown): Scope {
  return { ...scope, env: { ...scope.env, ...fillAll(env, scope) } };
}

type Script = Job["scripts"][number] & { written: unknown };

function scriptsOf(files: Checkout, steps: unknown, outer: Scope, folder: unknown, depth: number): Script[] {
  return tables(steps).flatMap((step): Script[] => {
    const scope = withEnv(outer, step.env);
    const mayFail = evaluate(fill(step["continue-on-error"], scope), {}) === true;
    if (!mayHold(step.if, scope) || mayFail) return [];
    if (String(step.uses).startsWith("./")) {
      const place = posix.join("/", String(step.uses));
      const action = yamlTable(files.read(`.${place}/action.yml`) || files.read(`.${place}/action.yaml`));
      const inner = { ...scope, inputs: inputsOf(action.inputs, step.with, scope) };
      return depth < MAX_NESTING ? scriptsOf(files, at(action, "runs", "steps"), inner, ".", depth + 1) : [];
    }
    // Actions that retry a command, or give it a display, take it as an input.
    const written =
      step.run ??
      (/retry|xvfb|headless/i.test(String(step.uses))
        ? (at(step, "with", "command") ?? at(step, "with", "run"))
        : null);
    if (!written || /^(python|node|cmd|powershell)/.test(String(step.shell))) return [];
    const cwd = posix.join(fill(step["working-directory"] ?? folder, scope).replace(WORKSPACE, "."), ".");
    return [{ written, text: fill(written, scope), cwd, env: scope.env }];
  });
}
