// tox and nox, which make environments of their own and run the tests in them.
import { findProgram } from "../../platform/programs.ts";
import type { Detected, Files } from "../ecosystem.ts";
import { at, tomlTable } from "../manifest.ts";

const RUNNER = /^(?:python[\d.]* -m |(?:uv|poetry) run )?(tox|nox)(?=\s|$)/;

/** Null unless the project keeps its test command in one of them, and the machine has that one. */
export function detectRunner(files: Files): Detected | null {
  const usesTox =
    /^\[testenv\][^[]*(\[(?!testenv:)[^[]*)*^commands\s*=/m.test(files.read("tox.ini")) ||
    files.has("tox.toml") ||
    at(tomlTable(files.read("pyproject.toml")), "tool", "tox") !== undefined;
  // tox 3 does not read the variable that asks for an editable install.
  if (usesTox && findProgram("tox"))
    return { setup: "tox --version", checks: [{ name: "test", run: "tox -e py --develop" }] };
  const session = files.read("noxfile.py").match(/^def (tests?|unit(?:_?tests?)?)\(/m)?.[1];
  if (!session || !findProgram("nox")) return null;
  return { setup: "nox --version", checks: [{ name: "test", run: `nox -s ${session} --force-python python3` }] };
}

/** Makes the check's environments and runs nothing in them. */
export function prefetch(check: string): string | null {
  const runner = check.match(RUNNER)?.[1];
  if (!runner) return null;
  return check.replace(/( -- .*)?$/s, runner === "tox" ? " --notest" : " --install-only");
}
