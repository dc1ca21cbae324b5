import { shellWord } from "../../platform/text.ts";
import type { Detected, Files } from "../ecosystem.ts";
import { at, jsonTable } from "../manifest.ts";
import { workspaceManifests } from "./workspaces.ts";

/** In the order in which they run, since tests may need the build. */
const CHECK_SCRIPTS = {
  build: ["build"],
  types: ["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"],
  lint: ["lint"],
  test: ["test", "test:unit"],
};

const SPARE_TESTS = ["test:unit", "test-unit", "unit", "test:node", "test:run", "test:ci"];

type Manager = "npm" | "pnpm" | "yarn" | "berry" | "bun";

export function detectNode(files: Files): Detected | null {
  if (!files.has("package.json")) return null;
  const root = jsonTable(files.read("package.json"));
  const manager = managerOf(files);
  const program = programOf(manager);
  const members = workspaceManifests(files).map((path) => jsonTable(files.read(path)));
  const checks = Object.entries(CHECK_SCRIPTS).flatMap(([name, scripts]) => {
    const own = scripts.find((script) => isCheck(at(root, "scripts", script)));
    if (own) return [{ name, run: own === "test" && manager !== "bun" ? `${program} test` : `${program} run ${own}` }];
    const shared = scripts.find((script) => members.some((member) => isCheck(at(member, "scripts", script))));
    if (!shared) return [];
    const able = members.filter((member) => isCheck(at(member, "scripts", shared)));
    const unable = members.some(
      (member) => !able.includes(member) && (manager === "yarn" || at(member, "scripts", shared)),
    );
    return [
      {
        name,
        run: unable
          ? inEach(
              manager,
              shared,
              able.map((member) => String(member.name)),
            )
          : inAll(manager, shared),
      },
    ];
  });
  const spareTests = SPARE_TESTS.filter((script) => isCheck(at(root, "scripts", script))).map(
    (script) => `${program} run ${script}`,
  );
  return { setup: installCommand(manager, files), checks, spareTests };
}

/** npm's placeholder and a bare `echo` check nothing, and a watcher never ends. */
function isCheck(script: unknown): boolean {
  return (
    typeof script === "string" &&
    !/no test specified|^\s*(echo [^&;|]*(&& exit 0)?|true|exit 0|:)?\s*$|--watch(All)?(\s|$)/.test(script)
  );
}

export function usesBun(files: Files): boolean {
  return managerOf(files) === "bun";
}

function managerOf(files: Files): Manager {
  const declared = String(jsonTable(files.read("package.json")).packageManager ?? "");
  if (declared.startsWith("npm")) return "npm";
  const hasOtherLock = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"].some(files.has);
  const hasBunFile = ["bun.lock", "bun.lockb", "bunfig.toml"].some(files.has);
  if (declared ? declared.startsWith("bun") : hasBunFile && !hasOtherLock) return "bun";
  if (declared.startsWith("pnpm") || files.has("pnpm-lock.yaml") || files.has("pnpm-workspace.yaml")) return "pnpm";
  if (!declared.startsWith("yarn") && (!files.has("yarn.lock") || files.has("package-lock.json"))) return "npm";
  return files.has(".yarnrc.yml") || /^yarn@[2-9]/.test(declared) ? "berry" : "yarn";
}

function programOf(manager: Manager): string {
  return manager === "berry" ? "yarn" : manager;
}

function installCommand(manager: Manager, files: Files): string {
  if (manager === "npm") {
    return files.has("package-lock.json") || files.has("npm-shrinkwrap.json")
      ? "npm ci"
      : "npm install --no-package-lock";
  }
  const lockfiles = {
    pnpm: ["pnpm-lock.yaml"],
    bun: ["bun.lock", "bun.lockb"],
    yarn: ["yarn.lock"],
    berry: ["yarn.lock"],
  };
  const locked = lockfiles[manager].some(files.has);
  const frozen = manager === "berry" ? " --immutable" : " --frozen-lockfile";
  return `${programOf(manager)} install${locked ? frozen : ""}`;
}

function inAll(manager: Manager, script: string): string {
  const words = {
    npm: `run ${script} --workspaces --if-present`,
    pnpm: `--recursive --if-present run ${script}`,
    yarn: `workspaces run ${script}`,
    berry: `workspaces foreach --all --topological run ${script}`,
    bun: `run --filter '*' ${script}`,
  };
  return `${programOf(manager)} ${words[manager]}`;
}

function inEach(manager: Manager, script: string, members: readonly string[]): string {
  const select = { npm: "--workspace", pnpm: "--filter", yarn: "workspace", berry: "workspace", bun: "--filter" }[
    manager
  ];
  return members.map((member) => `${programOf(manager)} ${select} ${shellWord(member)} run ${script}`).join(" && ");
}
