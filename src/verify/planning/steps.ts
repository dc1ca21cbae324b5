// What detection works with, and what it gives.

import type { CheckKind } from "../../campaign/verification.ts";
import type { Env } from "../../platform/programs.ts";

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
  /** The names of linters and type checks that only the manifests gave, in a project whose tests came from CI. */
  outsideCi?: string[];
}

export interface Obstacle {
  /** Completes "it ...". */
  reason: string;
  /** Such a step is never planned. Any other may be, when no better test is left. */
  isHarmful?: boolean;
}

/** One job of a CI system, as it would run on Linux for a pull request. */
export interface Job {
  source: string;
  /** Its names, which say whether it is the ordinary test run. */
  title: string;
  scripts: Script[];
}

export interface Script {
  text: string;
  cwd: string;
  env: Env;
  obstacle?: Obstacle;
  /** Its text is no shell script, and only names a step that OMS cannot read. */
  isName?: boolean;
  /** It is of a later row of a matrix, so the first row has named it if it is no check. */
  isRepeated?: boolean;
}

/** Stands in a text for a value that only CI knows. */
export const CI_VALUE = "$CI_VALUE";
/** Stands for one of CI's secrets. */
export const CI_SECRET = "$CI_SECRET";

/** Makes a pipeline fail when any part of it does. */
export const PIPEFAIL = "set -o pipefail; ";

export const NEEDS_SERVICES: Obstacle = { reason: "runs beside a service that CI starts" };
export const never = (reason: string): Obstacle => ({ reason, isHarmful: true });
export const MAY_FAIL = never("is allowed to fail");
export const OWN_ACTION = never("is an action that only CI can run");
export const OTHER_SYSTEM = never("runs only on Windows or macOS");

export const unreadStep = (text: string, obstacle: Obstacle): Script => ({
  text,
  cwd: ".",
  env: {},
  obstacle,
  isName: true,
});

/** A job or a file that is left out whole. */
export function unreadJob(source: string, name: string, obstacle: Obstacle): Job {
  return { source, title: name, scripts: [unreadStep(name, obstacle)] };
}
