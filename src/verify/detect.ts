// The set-up and checks that a repository's files imply.
import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { CheckKind } from "../campaign/verification.ts";
import type { Files } from "../ecosystems/ecosystem.ts";
import { isDependencyOutput } from "../ecosystems/paths.ts";
import { ecosystems } from "../ecosystems/registry.ts";
import { readIfPresent } from "../platform/files.ts";
import { walk } from "../platform/folders.ts";
import { kindOf } from "./check-kind.ts";

const DETECTION_DEPTH = 4;

export interface Step {
  run: string;
  /** From the root, which is ".". */
  cwd: string;
  /** The file that gave it, for the operator to read. */
  source: string;
}

export interface Steps {
  setup: Step[];
  checks: (Step & { name: string; kind: CheckKind })[];
  /** Each reason completes "it ...". */
  leftOut: (Step & { reason: string })[];
}

export function detect(files: Files): Steps {
  const found = ecosystems.flatMap(({ name, detect }) => {
    const detected = detect?.(files);
    return detected ? [{ stack: name, ...detected }] : [];
  });
  const stacks = found.filter(({ isFallback }) => !isFallback);
  const several = stacks.filter(({ checks }) => checks.length > 0).length > 1;
  const checks = stacks.flatMap(({ stack, checks }) =>
    checks.map(({ name, run }) => ({ name: several ? `${stack}-${name}` : name, run, stack })),
  );
  for (const fallback of found.filter(({ isFallback }) => isFallback)) {
    if (checks.some(({ name }) => name.endsWith("test"))) break;
    checks.push(
      ...fallback.checks
        .filter(({ name }) => !checks.some((other) => other.name === name))
        .map((check) => ({ ...check, stack: fallback.stack })),
    );
    stacks.push(fallback);
  }
  const place = (stack: string): Omit<Step, "run"> => ({ cwd: ".", source: `the ${stack} manifests` });
  return {
    setup: stacks.flatMap(({ setup, stack }) => (setup ? [{ run: setup, ...place(stack) }] : [])),
    checks: checks.map(({ name, run, stack }) => ({ name, run, kind: kindOf({ name }), ...place(stack) })),
    leftOut: [],
  };
}

function isSearched(folder: string): boolean {
  return (
    folder.split("/").length < DETECTION_DEPTH &&
    !/^(\..*|target)$/.test(basename(folder)) &&
    !isDependencyOutput(folder)
  );
}

export function filesIn(checkout: string): Files {
  const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  return {
    has: (path) => existsSync(join(checkout, path)),
    read: (path) => (isFile(join(checkout, path)) && readIfPresent(join(checkout, path))) || "",
    paths: walk(checkout, isSearched),
  };
}
