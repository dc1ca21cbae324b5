// A throw-away operator's machine: a HOME with dummy logins, shims first on PATH, and none of the caller's provider variables.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../../src/platform/package.ts";
import { toolchains } from "../../../src/verify/access/toolchains.ts";
import { findRepository } from "../../../src/workspace/repository.ts";
import { REGISTRY_VARIABLES } from "../../support/variables.ts";
import { writeLogins, writeShims } from "./clis.ts";

const REGISTRY_FILES = [".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pip/pip.conf", ".cargo/config.toml"];

export class Machine {
  constructor({ repo, oms, homeName = "home", env = {}, config, trusted = true, registry = false }) {
    this.repo = realpathSync(repo);
    // An installed `oms` finds its own Node, as it would for an operator.
    this.oms = oms ? [oms] : [process.execPath, packagePath("dist", "oms.cjs")];
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), "oms-rehearsal-")));
    this.home = join(this.folder, homeName);
    this.endpointSocket = join(this.folder, "models.sock");
    this.bin = join(this.folder, "shims");
    writeShims(this.bin, this.endpointSocket);
    writeLogins(this.home, trusted ? [this.repo, ...checkouts(this.repo)] : []);
    for (const file of REGISTRY_FILES.filter((name) => existsSync(join(homedir(), name)))) {
      mkdirSync(dirname(join(this.home, file)), { recursive: true });
      copyFileSync(join(homedir(), file), join(this.home, file));
    }
    if (config) this.write(".oms/config/oms-config.json", JSON.stringify(config));
    // `npm run` puts this project's own tools on PATH, and they are no part of the operator's machine.
    const path = process.env.PATH.split(":").filter((folder) => !/node_modules\/\.bin$|node-gyp-bin$/.test(folder));
    this.env = {
      // Only on request, because extra certificates slow each start of Node.
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => registry && REGISTRY_VARIABLES.test(name))),
      ...toolchains().env,
      HOME: this.home,
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      ...env,
      PATH: [this.bin, env.PATH ?? path.join(":")].join(":"),
    };
  }

  write(path, content, mode) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), content, { mode });
  }

  /** Runs `oms` with no terminal. */
  run(args, options = {}) {
    return execa(this.oms[0], [...this.oms.slice(1), ...args], {
      cwd: this.repo,
      env: this.env,
      extendEnv: false,
      reject: false,
      ...options,
    });
  }

  async status() {
    const { stdout, stderr, exitCode } = await this.run(["status", "--json"]);
    if (exitCode !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** Claude keys its trust on the main checkout, also when it starts in a linked worktree. */
function checkouts(folder) {
  try {
    const { root, commonDir } = findRepository(folder);
    return [root, dirname(commonDir)];
  } catch {
    return [];
  }
}
