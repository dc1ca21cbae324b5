import { findProgram } from "../../platform/programs.ts";
import type { Detected, Files } from "../ecosystem.ts";
import { at, tomlTable } from "../manifest.ts";
import { PIP_SETUP, REQUIREMENTS, requirementsOf } from "./install.ts";
import { detectRunner } from "./runners.ts";

const DECLARATIONS = ["pyproject.toml", "setup.py", "pytest.ini", "requirements.txt", "tox.ini", "manage.py"];

export function detectPython(files: Files): Detected | null {
  const pyproject = tomlTable(files.read("pyproject.toml"));
  const configured = files.has("pytest.ini") || at(pyproject, "tool", "pytest") !== undefined;
  if (
    !configured &&
    !files.paths.some(
      (path) => /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/.test(path) && !/fixtures|testdata/.test(path),
    )
  ) {
    return null;
  }
  const declared = requirementsOf(
    new Map(files.paths.filter(isListOfRequirements).map((path) => [path, files.read(path)])),
    "",
  );
  const uv = files.has("uv.lock") && findProgram("uv") !== null;
  const usesPoetry = files.has("poetry.lock") || at(pyproject, "tool", "poetry") !== undefined;
  const poetry = !uv && usesPoetry && findProgram("poetry") !== null;
  const lock = uv ? files.read("uv.lock") : poetry ? files.read("poetry.lock") : "";
  const has = (tool: string): boolean =>
    new RegExp(lock ? `^name = "${tool}"` : `^${tool}\\b(?!-)`, "m").test(lock || declared);
  const isDjango = /django/i.test(files.read("manage.py")) && !configured && !has("pytest-django");
  const runner = uv || poetry ? null : detectRunner(files);
  if (runner) return runner;
  const mypyTarget = at(pyproject, "tool", "mypy", "files") ? "" : files.has("src") ? " src" : " .";
  const checks = [
    {
      name: "types",
      run: `python3 -m mypy${mypyTarget}`,
      when: has("mypy") && (files.has("mypy.ini") || at(pyproject, "tool", "mypy")),
    },
    { name: "lint", run: "python3 -m ruff check .", when: has("ruff") },
    { name: "lint", run: "python3 -m flake8 --extend-exclude .venv", when: !has("ruff") && has("flake8") },
    { name: "test", run: isDjango ? "python3 manage.py test --noinput" : "python3 -m pytest", when: true },
  ];
  return {
    setup: uv ? "uv sync --locked --all-extras" : poetry ? "poetry install --no-interaction --all-extras" : PIP_SETUP,
    // A stray Python test does not make a Python project of one that has other tests.
    isFallback: !DECLARATIONS.some(files.has),
    checks: checks.filter(({ when }) => when).map(({ name, run }) => ({ name, run })),
  };
}

function isListOfRequirements(path: string): boolean {
  return path === "pyproject.toml" || REQUIREMENTS.test(path);
}
