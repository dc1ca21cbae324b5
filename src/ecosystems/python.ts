import { execaSync } from "execa";
import { findProgram } from "../platform/programs.ts";
import { at, type Detected, type Installer, type Project, strings, type Texts, table, tomlTable } from "./ecosystem.ts";

const VENV = "python3 -m venv --system-site-packages .venv";
const INSTALL = '.venv/bin/python -m pip install -r "$OMS_REQUIREMENTS"';
const TEST_GROUPS = ["test", "tests", "testing"];
const REQUIREMENTS = /^(?:(?:dev|test)[-_])?requirements(?:[-_/](?:dev|tests?|testing|base))?\.txt$/;

export function detectPython(project: Project): Detected | null {
  const pyproject = tomlTable(project.read("pyproject.toml"));
  const configured = project.has("pytest.ini") || at(pyproject, "tool", "pytest") !== undefined;
  if (
    !configured &&
    !project.paths.some(
      (path) => /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/.test(path) && !/fixtures|testdata/.test(path),
    )
  ) {
    return null;
  }
  const declared = requirementsOf(
    new Map(project.paths.filter(isListOfRequirements).map((path) => [path, project.read(path)])),
    "",
  );
  const uv = project.has("uv.lock") && findProgram("uv") !== null;
  const has = (tool: string): boolean =>
    new RegExp(uv ? `^name = "${tool}"` : `^${tool}\\b(?!-)`, "m").test(uv ? project.read("uv.lock") : declared);
  const mypyTarget = at(pyproject, "tool", "mypy", "files") ? "" : project.has("src") ? " src" : " .";
  const checks = [
    {
      name: "types",
      run: `python3 -m mypy${mypyTarget}`,
      when: has("mypy") && (project.has("mypy.ini") || at(pyproject, "tool", "mypy")),
    },
    { name: "lint", run: "python3 -m ruff check .", when: has("ruff") },
    { name: "lint", run: "python3 -m flake8 --extend-exclude .venv", when: !has("ruff") && has("flake8") },
    { name: "test", run: "python3 -m pytest", when: true },
  ];
  return {
    setup: uv ? "uv sync --locked --all-extras" : `${VENV} && ${INSTALL}`,
    checks: checks.filter(({ when }) => when).map(({ name, run }) => ({ name, run })),
  };
}

function isListOfRequirements(path: string): boolean {
  return path === "pyproject.toml" || REQUIREMENTS.test(path);
}

/**
 * The third-party packages that the project declares, as a requirements file. Files are included from `root`, or
 * quoted when it is empty.
 */
export function requirementsOf(manifests: Texts, root: string): string {
  const pyproject = tomlTable(manifests.get("pyproject.toml"));
  const extras = table(at(pyproject, "project", "optional-dependencies"));
  const groups = table(pyproject["dependency-groups"]);
  const forTests = TEST_GROUPS.some((name) => extras[name] || groups[name]) ? TEST_GROUPS : ["dev"];
  const files = [...manifests].filter(([path]) => REQUIREMENTS.test(path));
  const poetry = [
    ["dependencies"],
    ["dev-dependencies"],
    ...["dev", ...TEST_GROUPS].map((name) => ["group", name, "dependencies"]),
  ];
  return [
    ...strings(at(pyproject, "project", "dependencies")),
    ...forTests.flatMap((name) => [...strings(extras[name]), ...strings(groups[name])]),
    ...poetry
      .flatMap((keys) => Object.keys(table(at(pyproject, "tool", "poetry", ...keys))))
      .filter((name) => name !== "python"),
    ...files.map(([path, text]) => (root ? `-r ${JSON.stringify(`${root}/${path}`)}` : text)),
    "pytest",
  ].join("\n");
}

function needsVenv(manifests: Texts): boolean {
  const { project, "build-system": build } = tomlTable(manifests.get("pyproject.toml"));
  if (project || build || manifests.has("setup.py") || requirementsOf(manifests, "") !== "pytest") return true;
  const probe = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))";
  return execaSync("python3", ["-c", probe], { cwd: "/", reject: false }).failed;
}

export const pythonInstallers: Installer[] = [
  {
    command: /python3 -m venv --system-site-packages \.venv && \S+ -m pip install -r "\$OMS_REQUIREMENTS"/,
    needed: needsVenv,
    download: () => `${VENV} && ${INSTALL} --only-binary :all:`,
    // An editable install gives the project its metadata and entry points, and copies none of its code.
    // Where that cannot be built, being importable is enough for most suites.
    finish: `.venv/bin/python -m pip install --retries 0 -e . ||
      for site in .venv/lib/*/site-packages; do printf '%s\\n' "$PWD/src" "$PWD" > "$site/project.pth"; done`,
  },
  {
    command: /\buv sync(?: --?[\w=-]+)*/,
    needed: () => true,
    download: () => "uv sync --frozen --all-extras --no-install-workspace --no-build",
    relock: () => "uv lock --no-build",
  },
];
