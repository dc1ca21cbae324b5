import { basename, join } from "node:path";
import type { Ecosystem } from "../ecosystem.ts";
import { at, tomlTable } from "../manifest.ts";
import { census } from "./census.ts";
import { detectPython } from "./detect.ts";
import { install } from "./install.ts";
import { seal } from "./seal.ts";

const LINTERS = ["ruff", "flake8", "mypy", "pylint", "pyright", "black", "isort"];

export const python: Ecosystem = {
  name: "python",
  sources: ["*.{py,pyx}"],
  paths: {
    projects: ["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"],
    manifests: ["setup.cfg", "*requirements*.{txt,in}", "requirements/*.{txt,in}", "constraints*.txt"],
    lockfiles: ["uv.lock", "poetry.lock", "Pipfile.lock"],
    installConfiguration: ["pip.conf", "uv.toml", ".python-version", "hatch_build.py", "/setup.py"],
    dependencyOutputs: [".venv", "venv", "*.egg-info"],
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
    programs: ["python", "python3", "pytest", "pytest-3", "tox", "nox", "uv", "poetry", "coverage"],
    staticChecks: LINTERS.flatMap((name) => [name, `python -m ${name}`, `python3 -m ${name}`]),
    recipes: { nox: /^noxfile\.py$/ },
    projectName(manifest) {
      const name = at(tomlTable(manifest), "project", "name");
      return typeof name === "string" ? name.replaceAll("-", "_") : null;
    },
  },
  install,
  toolchain: {
    probe: "python3 --version",
    missingRunner: /^\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|tox|coverage)$/m,
    variables: ["PYENV_VERSION"],
    managers: { ".pyenv": "PYENV_ROOT" },
    secrets: [".pypirc", ".config/pip"],
    locate(roots) {
      const userBase = roots.find((root) => basename(root) === ".local");
      return userBase ? { env: { PYTHONUSERBASE: userBase } } : {};
    },
    checkEnv: ({ work, installed, network }) => ({
      ...(installed.includes(".venv") ? { VIRTUAL_ENV: join(work, ".venv"), PATH: join(work, ".venv/bin") } : {}),
      ...(network ? {} : { UV_OFFLINE: "1", UV_NO_SYNC: "1" }),
    }),
    workerEnv: ({ work }) => ({ PATH: join(work, ".venv/bin"), UV_NO_SYNC: "1" }),
  },
  census,
  seal,
};
