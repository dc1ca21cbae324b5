// The jobs that GitLab CI runs for a push or a merge request.
import { posix } from "node:path";
import { parse, type YAMLSeq } from "yaml";
import { at, strings, type Table, table } from "../../ecosystems/manifest.ts";
import type { Checkout } from "./checkout.ts";
import { tables } from "./matrix.ts";
import { constantsIn, type Env, type Job, NEEDS_SERVICES } from "./steps.ts";

const MAIN = ".gitlab-ci.yml";
const MAX_NESTING = 5;
const MAX_FILES = 100;
const MAX_LINES = 1000;
const KEYWORDS = ["default", "include", "stages", "variables", "workflow", "image", "services", "cache"];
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

/** The main file over the local files that it includes. */
function configurationOf(files: Checkout): Table {
  const paths = new Set([MAIN]);
  let whole: Table = {};
  for (const path of paths) {
    const own = read(files.read(path));
    whole = merge(own, whole);
    for (const entry of [own.include ?? []].flat()) {
      const local = posix.join("/", String(at(entry, "local") ?? entry)).slice(1);
      const folder = posix.dirname(local);
      const found = local.includes("*") ? files.list(folder).map((name) => posix.join(folder, name)) : [local];
      for (const one of found) if (/\.ya?ml$/.test(one) && paths.size < MAX_FILES) paths.add(one);
    }
  }
  return whole;
}

function isOrdinary(job: Table): boolean {
  const rules = tables(job.rules).filter(({ when }) => when !== "never");
  const isSpecial = (rule: Table): boolean =>
    rule.when === "manual" || /^\s*\$CI_COMMIT_TAG\s*($|=~|!=)|== *["'](schedule|web|trigger)/.test(String(rule.if));
  const only = strings(at(job.only, "refs") ?? job.only);
  return (
    job.when !== "manual" &&
    job.allow_failure !== true &&
    !job.environment &&
    !/windows|macos/i.test(strings(job.tags).join()) &&
    !(rules.length > 0 && rules.every(isSpecial)) &&
    !(only.length > 0 && only.every((ref) => /^(tags|schedules|web|triggers)$/.test(ref)))
  );
}

function variablesOf(values: unknown): Env {
  const textOf = (value: unknown): string => String(at(value, "value") ?? [value].flat()[0] ?? "");
  return Object.fromEntries(Object.entries(table(values)).map(([name, value]) => [name, textOf(value)]));
}

export function gitlabJobs(files: Checkout): Job[] {
  const all = configurationOf(files);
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
      if (!job.script || !isOrdinary(job)) return [];
      const env = { ...variablesOf(job.variables), ...variablesOf(tables(at(job, "parallel", "matrix"))[0]) };
      // One shell runs them all, so a `cd` holds for the lines after it.
      const text = linesOf([job.before_script, job.script]).join("\n");
      const obstacle = tables(job.services).length > 0 ? NEEDS_SERVICES : undefined;
      return [
        {
          source: `${MAIN}, job ${name}`,
          title: name,
          constants: constantsIn(text),
          scripts: [{ text, cwd: ".", env, obstacle }],
        },
      ];
    });
}
