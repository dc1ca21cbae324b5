import { basename, delimiter, join } from "node:path";
import { packagePath } from "../../platform/package.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { at, tomlTable } from "../manifest.ts";
import { byPattern, underKeys } from "../path-dependencies.ts";
import { census } from "./census.ts";
import { detectPython } from "./detect.ts";
import { dialect } from "./dialect.ts";
import { imports } from "./imports.ts";
import { install } from "./install.ts";
import { proof } from "./proof.ts";
import { seal } from "./seal.ts";

const LINTERS = ["ruff", "flake8", "mypy", "pylint", "pyright", "black", "isort"];

function environmentOf(work: string, installed: readonly string[]): Record<string, string> {
  const hasVenv = installed.includes(".venv");
  const folders = [
    ...(installed.some((path) => basename(path) === ".nox") ? [packagePath("config/verify/nox")] : []),
    ...(hasVenv ? [join(work, ".venv/bin")] : []),
  ];
  return {
    ...(installed.some((path) => basename(path) === ".tox") ? { TOX_SKIP_PKG_INSTALL: "true" } : {}),
    ...(hasVenv ? { VIRTUAL_ENV: join(work, ".venv") } : {}),
    ...(folders.length > 0 ? { PATH: folders.join(delimiter) } : {}),
  };
}

export const python: Ecosystem = {
  name: "python",
  sources: ["*.{py,pyx}"],
  pathDependencies: {
    "{pyproject.toml,Pipfile}": underKeys(tomlTable, /^(path|members|(optional-)?dependencies|dependency-groups)$/),
    "{*requirements*.{txt,in},requirements/*.{txt,in},constraints*.txt}": byPattern(
      /^\s*(?:-[ercf]|--[a-z-]+|\S+ *@)?[ =]*((?:file:|\.{0,2}\/)[^\s[;#]+)/gm,
    ),
  },
  imports,
  syntax: { "*.{py,pyi}": { grammar: "python", dialect } },
  paths: {
    projects: ["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"],
    manifests: ["setup.cfg", "*requirements*.{txt,in}", "requirements/*.{txt,in}", "constraints*.txt"],
    lockfiles: ["uv.lock", "poetry.lock", "Pipfile.lock"],
    installConfiguration: [
      "pip.conf",
      "uv.toml",
      ".python-version",
      "hatch_build.py",
      "/setup.py",
      "{tox.ini,tox.toml,noxfile.py,poetry.toml}",
    ],
    dependencyOutputs: [".venv", "venv", "*.egg-info", ".tox", ".nox"],
    incidentalOutputs: ["__pycache__", ".pytest_cache"],
    tests: ["{test[-_]*,test,tests,conftest}.py", "*.{ambr,pyc}"],
    configuration: [
      "{,.}{pytest.ini,pytest.toml,mypy.ini,ruff.toml,pylintrc}",
      "{.coveragerc,.flake8,pyrightconfig.json}",
      "{site,user}customize{.py,/**}",
      "*.pth",
      "*.{dist,egg}-info/entry_points.txt",
      ".venv/**",
    ],
    runnerShadows: ["/{,src/}{pytest,_pytest,pluggy,unittest,mypy,ruff,flake8}{.py,.pyc,/**}"],
    nativeSources: ["*.{c,cc,cpp,h,hpp}"],
  },
  detect: detectPython,
  commands: {
    programs: ["python", "python3", "pytest", "pytest-3", "tox", "nox", "uv", "poetry", "coverage", "django-admin"],
    staticChecks: LINTERS.flatMap((name) => [name, `python -m ${name}`, `python3 -m ${name}`]).concat(
      ["python", "python3"].flatMap((program) => [`${program} manage.py check`, `${program} manage.py makemigrations`]),
      ["poetry check", "poetry build"],
    ),
    recipes: { nox: /^noxfile\.py$/, tox: /^tox\.ini$/ },
    projectName(manifest) {
      const name = at(tomlTable(manifest), "project", "name");
      return typeof name === "string" ? name.replaceAll("-", "_") : null;
    },
  },
  install,
  toolchain: {
    probe: "python3 --version",
    pins: [".python-version"],
    missingRunner: /^\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|tox|coverage)$/m,
    variables: ["PYENV_VERSION"],
    managers: { ".pyenv": "PYENV_ROOT" },
    secrets: [".pypirc", ".config/pip", ".config/pypoetry"],
    locate(roots) {
      const userBase = roots.find((root) => basename(root) === ".local");
      return userBase ? { env: { PYTHONUSERBASE: userBase } } : {};
    },
    checkEnv: ({ work, installed, network }) => ({
      ...environmentOf(work, installed),
      POETRY_VIRTUALENVS_IN_PROJECT: "true",
      // Building the project needs the network. An editable install, made once during set-up, serves every checkout.
      TOX_DEVELOP: "true",
      ...(network ? {} : { UV_OFFLINE: "1", UV_NO_SYNC: "1" }),
    }),
    workerEnv: ({ work }) => ({ PATH: join(work, ".venv/bin"), UV_NO_SYNC: "1" }),
  },
  census,
  seal,
  proof,
};
