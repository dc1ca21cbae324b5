// The jobs that GitLab CI runs for a push or a merge request.

import { posix } from "node:path";
import { parse, type YAMLSeq } from "yaml";
import { at, strings, type Table, table } from "../../ecosystems/manifest.ts";
import type { Env } from "../../platform/programs.ts";
import type { CiFiles } from "./checkout.ts";
import { rowsOf, tables } from "./matrix.ts";
import {
  type Job,
  MAY_FAIL,
  NEEDS_SERVICES,
  never,
  type Obstacle,
  OTHER_SYSTEM,
  PIPEFAIL,
  unreadJob,
} from "./steps.ts";

const MAIN = ".gitlab-ci.yml";
const MAX_NESTING = 5;
const MAX_FILES = 100;
const MAX_LINES = 1000;
const KEYWORDS = [
  "default",
  "include",
  "stages",
  "variables",
  "workflow",
  "image",
  "services",
  "cache",
  "before_script",
  "after_script",
  "spec",
];
const REFERENCE = { tag: "!reference", collection: "seq", resolve: (keys: YAMLSeq) => ({ reference: keys.toJSON() }) };

function read(text: string): Table {
  try {
    return table(parse(text, { merge: true, uniqueKeys: false, logLevel: "error", customTags: [REFERENCE as never] }));
  } catch {
    return {};
  }
}

function merge(base: Table, over: Table): Table {
  return { ...base, ...over, variables: { ...table(base.variables), ...table(over.variables) } };
}

/** The main file over the local files that it includes. What cannot be read is added to `unread`. */
function configurationOf(files: CiFiles, unread: Job[]): Table {
  const paths = new Set([MAIN]);
  let whole: Table = {};
  for (const path of paths) {
    const own = read(files.read(path));
    if (files.read(path) && Object.keys(own).length === 0)
      unread.push(unreadJob(path, path, never("is not a file that OMS can read")));
    whole = merge(own, whole);
    for (const entry of [own.include ?? []].flat()) {
      const [foreign] = strings(["remote", "template", "project", "component"].map((key) => at(entry, key)));
      if (foreign || /^https?:/.test(String(entry)))
        unread.push(unreadJob(path, foreign ?? String(entry), never("is defined in another repository")));
      const local = posix.join("/", String(at(entry, "local") ?? entry)).slice(1);
      const folder = posix.dirname(local);
      const found = local.includes("*") ? files.list(folder).map((name) => posix.join(folder, name)) : [local];
      for (const one of found) if (/\.ya?ml$/.test(one) && paths.size < MAX_FILES) paths.add(one);
    }
  }
  return whole;
}

function obstacleOf(job: Table): Obstacle | null {
  const rules = tables(job.rules).filter(({ when }) => when !== "never");
  const isSpecial = (rule: Table): boolean =>
    rule.when === "manual" || /^\s*\$CI_COMMIT_TAG\s*($|=~|!=)|== *["'](schedule|web|trigger)/.test(String(rule.if));
  const only = strings(at(job.only, "refs") ?? job.only);
  if (job.allow_failure === true) return MAY_FAIL;
  if (job.environment) return never("publishes or deploys");
  if (/windows|macos/i.test(strings(job.tags).join())) return OTHER_SYSTEM;
  if (!job.script) return never("has no script that OMS can read");
  const isForOthers =
    job.when === "manual" ||
    (rules.length > 0 && rules.every(isSpecial)) ||
    (only.length > 0 && only.every((ref) => /^(tags|schedules|web|triggers)$/.test(ref)));
  return isForOthers ? never("does not run for a change") : null;
}

function variablesOf(values: unknown): Env {
  const textOf = (value: unknown): string => String(at(value, "value") ?? [value].flat()[0] ?? "");
  return Object.fromEntries(Object.entries(table(values)).map(([name, value]) => [name, textOf(value)]));
}

export function gitlabJobs(files: CiFiles): Job[] {
  const unread: Job[] = [];
  const all = configurationOf(files, unread);
  const extended = (name: string, depth: number): Table => {
    const parents = depth < MAX_NESTING ? strings([at(all, name, "extends")].flat()).slice(0, 10) : [];
    return [...parents.map((parent) => extended(parent, depth + 1)), table(all[name])].reduce(merge, {});
  };
  const linesOf = (value: unknown, depth = 0): string[] => {
    if (typeof value === "string") return [value];
    if (depth > MAX_NESTING * 2 || !value) return [];
    const inner = Array.isArray(value) ? value : [at(all, ...strings(at(value, "reference")))];
    return inner.flatMap((item) => (item === all ? [] : linesOf(item, depth + 1))).slice(0, MAX_LINES);
  };
  const defaults = {
    before_script: all.before_script,
    services: all.services,
    variables: all.variables,
    ...table(all.default),
  };
  return Object.keys(all)
    .filter((name) => !name.startsWith(".") && !KEYWORDS.includes(name))
    .flatMap((name): Job[] => {
      const job = merge(defaults, extended(name, 0));
      const [source, whyNot] = [`${MAIN}, job ${name}`, obstacleOf(job)];
      if (whyNot) return [unreadJob(source, `job ${name}`, whyNot)];
      const rows = at(job, "parallel", "matrix") ? tables(at(job, "parallel", "matrix")).flatMap(rowsOf) : [{}];
      // One shell runs them all, so a `cd` holds for the lines after it.
      const text = PIPEFAIL + linesOf([job.before_script, job.script]).join("\n");
      const obstacle = tables(job.services).length > 0 ? NEEDS_SERVICES : undefined;
      const scripts = rows.map((row) => ({
        text,
        cwd: ".",
        env: variablesOf({ ...table(job.variables), ...row }),
        obstacle,
      }));
      return [{ source, title: name, scripts }];
    })
    .concat(unread);
}
