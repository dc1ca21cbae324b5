// The set-up and checks that a repository's files imply.
import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Detected, Files } from "../ecosystems/ecosystem.ts";
import { isDependencyOutput } from "../ecosystems/paths.ts";
import { ecosystems } from "../ecosystems/registry.ts";
import { readIfPresent } from "../platform/files.ts";
import { walk } from "../platform/folders.ts";

const DETECTION_DEPTH = 4;

export function detect(files: Files): Detected {
  const found = ecosystems.flatMap(({ name, detect }) => {
    const detected = detect?.(files);
    return detected ? [{ stack: name, ...detected }] : [];
  });
  const stacks = found.filter(({ isFallback }) => !isFallback);
  const several = stacks.filter(({ checks }) => checks.length > 0).length > 1;
  const checks = stacks.flatMap(({ stack, checks }) =>
    checks.map(({ name, run }) => ({ name: several ? `${stack}-${name}` : name, run })),
  );
  for (const fallback of found.filter(({ isFallback }) => isFallback)) {
    if (checks.some(({ name }) => name.endsWith("test"))) break;
    checks.push(...fallback.checks.filter(({ name }) => !checks.some((other) => other.name === name)));
    stacks.push(fallback);
  }
  return { setup: stacks.flatMap(({ setup }) => setup ?? []).join(" && ") || null, checks };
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
