import type { SealRules } from "../ecosystem.ts";
import { at, strings, table, tomlTable } from "../manifest.ts";
import { byForeignSources, byParts, listed, type Parts, pick } from "../sealed-parts.ts";

const FOREIGN_REQUIREMENT = /^(?!-[rc] |-e \.(\[|$)|--hash)(-|\.|\/|[^;#]*(:\/\/| @ |\.whl\b))/;
const PYTHON_TOOL = /^(pytest|pluggy|mypy|ruff|flake8|pylint|pyright)(?![a-z]|[-_]extensions)/i;
const CHECK_KEYS = ["tool/pytest", "tool/coverage", "project/entry-points/pytest11", "tool/poetry/plugins/pytest11"];
const INSTALL_KEYS = [
  "build-system/backend-path",
  "tool/hatch/build/hooks",
  "tool/setuptools/cmdclass",
  "tool/poetry/build",
  "tool/poetry/source",
  "tool/poetry/requires-plugins",
  "tool/uv/sources",
  "tool/uv/index",
  "tool/uv/override-dependencies",
];

const requirements: Parts = (text) => {
  const lines = text.split("\n").map((line) => line.replace(/\s+#.*|\\$/, "").trim());
  return {
    check: listed(lines.filter((line) => PYTHON_TOOL.test(line))),
    install: listed(lines.filter((line) => FOREIGN_REQUIREMENT.test(line))),
  };
};

const pyproject: Parts = (text, scope, isNew) => {
  const toml = tomlTable(text);
  const lists = [
    at(toml, "project", "dependencies"),
    ...Object.values(table(at(toml, "project", "optional-dependencies"))),
    ...Object.values(table(toml["dependency-groups"])),
  ];
  const { check, install } = requirements(lists.flatMap(strings).join("\n"), scope, isNew);
  const used = Object.keys(table(toml.tool))
    .filter((tool) => scope.words.has(tool) && !/^(uv|poetry|pdm|tox)$/.test(tool))
    .map((tool) => `tool/${tool}`);
  const poetry = table(at(toml, "tool", "poetry"));
  const groups = [poetry, ...Object.values(table(poetry.group))].map((group) => at(group, "dependencies"));
  const packages = [...groups, poetry["dev-dependencies"]].flatMap((group) => Object.entries(table(group)));
  const tools = packages.filter(([name]) => PYTHON_TOOL.test(name));
  const foreign = packages.filter(([, source]) => /"(git|path|url)":/.test(JSON.stringify(source)));
  const ofTox = scope.words.has("tox") ? ["tool/tox"] : [];
  return {
    check: { ...check, ...Object.fromEntries(tools), ...pick(toml, [...CHECK_KEYS, ...used]) },
    install: {
      ...install,
      ...Object.fromEntries(foreign),
      ...pick(toml, ofTox),
      ...pick(toml, [...INSTALL_KEYS, ...(isNew ? [] : ["build-system/build-backend"])]),
    },
  };
};

const ini: Parts = (text, { words }) => {
  const sections = text
    .split(/^(?=\[)/m)
    .filter(
      (section) => words.has("tox") || /^\[(tool:)?(pytest|flake8|mypy|coverage|pylint|pycodestyle)/.test(section),
    );
  const values = Object.fromEntries(sections.map((section) => [section.split("\n")[0], section.trim()]));
  // tox makes its environments during set-up.
  return words.has("tox") ? { install: values } : { check: values };
};

export const seal: SealRules = {
  parts: {
    "pyproject.toml": byParts(pyproject, PYTHON_TOOL),
    "{setup.cfg,tox.ini}": byParts(ini),
    "*{requirements,constraints}*{,/*}.txt": byParts(requirements, PYTHON_TOOL),
    "{settings.py,settings/*.py}": byParts((text) => ({ check: listed(text.match(/^.*\bTEST_RUNNER\b.*/gm) ?? []) })),
    "{uv,poetry}.lock": byForeignSources(),
  },
  fault: "import os,sys;planted_fault:int=undefined_name( )",
  isSourceWithTests: (text) => !/^\s*(async )?def test/m.test(text),
};
