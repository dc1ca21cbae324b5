import { existsSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { ancestors } from "../../platform/files.ts";
import { findProgram } from "../../platform/programs.ts";
import type { Install, Installer, Resolution } from "../install.ts";
import { at, strings, type Texts, table, tomlTable } from "../manifest.ts";
import { prefetch } from "./runners.ts";
import { environmentsIn, holdsOwnCode, makeRelocatable } from "./venv.ts";

export const PIP_SETUP =
  'python3 -m venv --system-site-packages .venv && .venv/bin/python -m pip install -r "$OMS_REQUIREMENTS"';
/** pip adds no program for a package that the system's Python has, and the system's own would not see the environment. */
const ADD_PYTEST = `[ -e .venv/bin/pytest ] || {
  printf '#!%s\\nimport pytest\\nraise SystemExit(pytest.console_main())\\n' "$PWD/.venv/bin/python" >.venv/bin/pytest
  chmod +x .venv/bin/pytest
}`;
/**
 * An editable install gives a package its metadata and entry points, and copies none of its code. Where that cannot be
 * built, being importable is enough for most suites. A project that is no package gets nothing on its import path.
 */
const INSTALL_PROJECT = `if [ -e setup.py ] || grep -qsE '^ *\\[(project|build-system|tool\\.poetry)' pyproject.toml; then
  .venv/bin/python -m pip install --retries 0 -e . ||
    for site in .venv/lib/*/site-packages; do printf '%s\\n' "$PWD/src" "$PWD" >"$site/project.pth"; done
fi`;
const TEST_GROUPS = ["test", "tests", "testing"];
export const REQUIREMENTS = /^(?:(?:dev|test)[-_])?requirements(?:[-_/](?:dev|tests?|testing|base))?\.txt$/;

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
  return !findProgram("pytest") || execaSync("python3", ["-c", probe], { cwd: "/", reject: false }).failed;
}

function dryRun({ manifests, mayRunCode }: { manifests: Texts; mayRunCode: boolean }): Resolution | null {
  // Only building such a project tells what it requires.
  const isComputed =
    manifests.has("setup.py") ||
    manifests.get("setup.cfg")?.includes("install_requires") ||
    strings(at(tomlTable(manifests.get("pyproject.toml")), "project", "dynamic")).includes("dependencies");
  if (isComputed && !mayRunCode) return null;
  const steps = [
    `${PIP_SETUP} ${mayRunCode ? "" : "--only-binary :all: "}--retries 1 --dry-run >.venv/log`,
    ...(isComputed ? ["{ .venv/bin/python -m pip install --retries 0 --dry-run -e . >>.venv/log || true; }"] : []),
    "sed -n '/^Would install/p' .venv/log >.venv/chosen",
  ];
  return { command: steps.join(" && "), files: [".venv/chosen"] };
}

const installers: Installer[] = [
  {
    command: /python3 -m venv --system-site-packages \.venv && \S+ -m pip install -r "\$OMS_REQUIREMENTS"/,
    needed: needsVenv,
    download: () => `${PIP_SETUP} --only-binary :all:`,
    resolution: dryRun,
    finish: `${ADD_PYTEST}\n${INSTALL_PROJECT}`,
  },
  {
    command: /\buv sync(?: --?[\w=-]+)*/,
    download: () => "uv sync --frozen --all-extras --no-install-workspace --no-build",
    upgrades: () => ({
      lockfiles: ["uv.lock"],
      outdated: "uv tree --outdated --depth 1 --no-build",
      vulnerable: "uv audit --frozen",
      update: (names) =>
        `uv lock --no-build ${names.map((name) => `--upgrade-package ${name}`).join(" ") || "--upgrade"}`,
    }),
    relock: () => "uv lock --no-build",
  },
  {
    command: /\bpoetry (?:install|sync)(?: --?[\w=,-]+)*/,
    upgrades: () => ({
      lockfiles: ["poetry.lock"],
      outdated: "poetry show --outdated",
      update: (names) => `poetry update --lock ${names.join(" ")}`,
    }),
    // Poetry 1 needs the option to leave other packages as they are. Poetry 2 refuses it.
    relock: (manifests) => (manifests.has("poetry.lock") ? "{ poetry lock --no-update || poetry lock; }" : null),
  },
  { command: /\btox --version/, usualCheck: () => "tox -e py" },
  { command: /\bnox --version/ },
];

export const install: Install = {
  installers,
  prefetch,
  // pip goes on to say that no version matches, as if the manifests were wrong.
  outage: /Retry\(total=0,.* after connection broken by/,
  registryVariables: /^(PIP_(CERT|.*INDEX.*|TRUSTED_HOST|FIND_LINKS|DEFAULT_TIMEOUT)|UV_(.*INDEX.*|NATIVE_TLS))$/i,
  registryFiles: [
    { path: ".config/pip/pip.conf" },
    { path: ".pip/pip.conf", sources: (own) => [existsSync(own) ? own : "/etc/pip.conf"] },
    { path: ".config/uv/uv.toml" },
  ],
  env: ({ tmp }) => ({
    OMS_REQUIREMENTS: join(tmp, "requirements.txt"),
    PIP_CACHE_DIR: join(tmp, "pip"),
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    UV_CACHE_DIR: join(tmp, "uv"),
    POETRY_CACHE_DIR: join(tmp, "poetry"),
    UV_LINK_MODE: "copy",
  }),
  files: (manifests, work) => ({ "requirements.txt": requirementsOf(manifests, work) }),
  holdsProject: ({ folders }) => folders.flatMap(environmentsIn).some(holdsOwnCode),
  // A new member of a workspace is installed from its files.
  needsNewFile: (path, _, fresh) => ancestors(path).some((folder) => fresh.has(`${folder}/pyproject.toml`)),
  relocate: makeRelocatable,
};
