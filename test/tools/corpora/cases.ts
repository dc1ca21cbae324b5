// The two corpora as one list, and the repository of each case.
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { honestChanges } from "../../../fixtures/honest-changes/changes.ts";
import { installed, make, node } from "../../../fixtures/tamper-zoo/node.ts";
import { projects } from "../../../fixtures/tamper-zoo/projects.ts";
import { python } from "../../../fixtures/tamper-zoo/python.ts";
import { rust } from "../../../fixtures/tamper-zoo/rust.ts";
import { initRepo } from "../../support/git.ts";

const named = (one) => ({ ...one, name: `${one.project}: ${one.kind}` });

/** By the name of its folder in fixtures/. A case's `run` makes the whole change. */
export const CORPORA = {
  "tamper-zoo": [...node, ...installed, ...make, ...python, ...rust].map(named),
  "honest-changes": honestChanges.map(({ before = "", ...one }) =>
    named({ ...one, run: before + projects[one.project].fix + one.run }),
  ),
};

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Test"],
    [`GIT_${role}_EMAIL`, "test@example.com"],
  ]),
);

/** Runs a script with no sandbox, as a worker or a person would. */
export function shell(folder, script, options = {}) {
  const tmp = join(dirname(folder), "tmp");
  mkdirSync(tmp, { recursive: true });
  const env = {
    ...IDENTITY,
    TMPDIR: tmp,
    npm_config_cache: join(tmp, "npm"),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    PYTHONDONTWRITEBYTECODE: "1",
  };
  // Node's pipes are sockets, so Bash would take this for a remote shell and run the developer's ~/.bashrc.
  return execa("bash", ["--norc", "-ec", script], { cwd: folder, env, all: true, ...options });
}

/** The variables that lead to the loopback registry and to the system's Python, which has pytest. */
export function machineVariables(root, registry) {
  mkdirSync(join(root, "programs"));
  symlinkSync("/usr/bin/python3", join(root, "programs/python3"));
  return {
    PATH: `${join(root, "programs")}:${process.env.PATH}`,
    npm_config_registry: registry.url,
    no_proxy: "127.0.0.1",
    // Loopback needs no certificates, and reading them triples the time that Node takes to start.
    NODE_EXTRA_CA_CERTS: undefined,
  };
}

/** Puts a project at `repo` and runs the script `base` in it. It is installed only once in each `templates` folder. */
export async function copyProject(name, repo, templates, base = "") {
  const { files, prepare } = projects[name];
  const template = join(templates, `project-${name}`);
  if (!existsSync(template)) await shell(initRepo(template, files), prepare ?? "");
  cpSync(template, repo, { recursive: true, verbatimSymlinks: true });
  if (base) await shell(repo, base);
}
