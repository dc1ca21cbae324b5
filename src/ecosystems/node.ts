import { dirname } from "node:path";
import picomatch from "picomatch";
import { shellWord } from "../platform/text.ts";
import {
  at,
  type Detected,
  type Installer,
  jsonTable,
  named,
  type Project,
  strings,
  type Texts,
  table,
} from "./ecosystem.ts";

export const DEPENDENCY_TABLES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
export const INSTALL_SCRIPTS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];

/** In the order in which they run, since tests may need the build. */
const CHECK_SCRIPTS = {
  build: ["build"],
  types: ["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"],
  lint: ["lint"],
  test: ["test", "test:unit"],
};

/** The list of members in `pnpm-workspace.yaml`. */
export const PNPM_MEMBERS = /^packages:(.*(?:\r?\n(?:[ -].*)?)*)/m;

type Manager = "npm" | "pnpm" | "yarn" | "berry";

export function detectNode(project: Project): Detected | null {
  if (!project.has("package.json")) return null;
  const root = jsonTable(project.read("package.json"));
  const manager = managerOf(project);
  const program = programOf(manager);
  const members = workspaceManifests(project).map((path) => jsonTable(project.read(path)));
  const checks = Object.entries(CHECK_SCRIPTS).flatMap(([name, scripts]) => {
    const own = scripts.find((script) => isCheck(at(root, "scripts", script)));
    if (own) return [{ name, run: own === "test" ? `${program} test` : `${program} run ${own}` }];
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
  return { setup: installCommand(manager, project), checks };
}

/** npm's placeholder and a bare `echo` check nothing, and a watcher never ends. */
function isCheck(script: unknown): boolean {
  return (
    typeof script === "string" &&
    !/no test specified|^\s*(echo [^&;|]*(&& exit 0)?|true|exit 0|:)?\s*$|--watch(All)?(\s|$)/.test(script)
  );
}

function managerOf(project: Project): Manager {
  const declared = String(jsonTable(project.read("package.json")).packageManager ?? "");
  if (declared.startsWith("npm")) return "npm";
  if (declared.startsWith("pnpm") || project.has("pnpm-lock.yaml") || project.has("pnpm-workspace.yaml")) return "pnpm";
  if (!declared.startsWith("yarn") && (!project.has("yarn.lock") || project.has("package-lock.json"))) return "npm";
  return project.has(".yarnrc.yml") || /^yarn@[2-9]/.test(declared) ? "berry" : "yarn";
}

function programOf(manager: Manager): string {
  return manager === "berry" ? "yarn" : manager;
}

function installCommand(manager: Manager, project: Project): string {
  if (manager === "npm") {
    return project.has("package-lock.json") || project.has("npm-shrinkwrap.json")
      ? "npm ci"
      : "npm install --no-package-lock";
  }
  const locked = project.has(manager === "pnpm" ? "pnpm-lock.yaml" : "yarn.lock");
  const frozen = manager === "berry" ? " --immutable" : " --frozen-lockfile";
  return `${programOf(manager)} install${locked ? frozen : ""}`;
}

function inAll(manager: Manager, script: string): string {
  const words = {
    npm: `run ${script} --workspaces --if-present`,
    pnpm: `--recursive --if-present run ${script}`,
    yarn: `workspaces run ${script}`,
    berry: `workspaces foreach --all --topological run ${script}`,
  };
  return `${programOf(manager)} ${words[manager]}`;
}

function inEach(manager: Manager, script: string, members: readonly string[]): string {
  const select = { npm: "--workspace", pnpm: "--filter", yarn: "workspace", berry: "workspace" }[manager];
  return members.map((member) => `${programOf(manager)} ${select} ${shellWord(member)} run ${script}`).join(" && ");
}

/** The manifests of the members of the workspace at the project's root. */
export function workspaceManifests(project: Pick<Project, "read" | "paths">): string[] {
  const { workspaces } = jsonTable(project.read("package.json"));
  const section =
    project
      .read("pnpm-workspace.yaml")
      .replace(/(^|\s)#.*/g, "$1")
      .match(PNPM_MEMBERS)?.[1] ?? "";
  const listed = [...section.matchAll(/["']([^"']+)["']|[^\s,[\]-][^\s,\]]*/g)].map(([word, quoted]) => quoted ?? word);
  const globs = [...strings(workspaces), ...strings(at(workspaces, "packages")), ...listed].map((glob) =>
    glob.replace(/\/$/, ""),
  );
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isMember = picomatch(
    globs.filter((glob) => glob && !glob.startsWith("!")),
    { ignore: ignore.filter(Boolean) },
  );
  return project.paths.filter((path) => path.endsWith("/package.json") && isMember(dirname(path)));
}

function hasWork(manifests: Texts): boolean {
  const root = jsonTable(manifests.get("package.json"));
  return (
    Boolean(root.workspaces) ||
    manifests.has("pnpm-workspace.yaml") ||
    manifests.has("binding.gyp") ||
    DEPENDENCY_TABLES.some((name) => Object.keys(table(root[name])).length > 0) ||
    INSTALL_SCRIPTS.some((name) => at(root, "scripts", name))
  );
}

function rebuildWith(program: string, manifests: Texts): string {
  const { workspaces } = jsonTable(manifests.get("package.json"));
  const hasMembers = Boolean(workspaces) || manifests.has("pnpm-workspace.yaml");
  const packages = named(manifests, "package.json").filter(([path]) => hasMembers || path === "package.json");
  const steps = packages.flatMap(([path, text]) => {
    const scripts = ["install", "postinstall", "prepare"].filter((name) => at(jsonTable(text), "scripts", name));
    const runs = scripts
      .filter((name) => name !== "postinstall" || !scripts.includes("install"))
      .map((name) => `${program} run ${name}`);
    if (!scripts.includes("install") && manifests.has(path.replace(/package\.json$/, "binding.gyp")))
      runs.unshift("npm rebuild");
    return runs.map((run) => `(cd ${shellWord(dirname(path))} && ${run})`);
  });
  return steps.join("; ");
}

const isBerry = (manifests: Texts): boolean =>
  manifests.has(".yarnrc.yml") || /"yarn@[2-9]/.test(manifests.get("package.json") ?? "");

export const nodeInstallers: Installer[] = [
  {
    command: /\bnpm (?:ci|install|i)(?: --?[\w=-]+)*/,
    needed: hasWork,
    download: () => "npm install --ignore-scripts --no-save",
    relock: (manifests) =>
      manifests.has("package-lock.json") || manifests.has("npm-shrinkwrap.json")
        ? "npm install --ignore-scripts --package-lock-only"
        : null,
    rebuild: (manifests) => rebuildWith("npm", manifests),
  },
  {
    command: /\b(?:corepack )?pnpm (?:install|i)(?: --?[\w=-]+)*/,
    needed: () => true,
    download: () => `pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile`,
    relock: () => `pnpm install --ignore-scripts --lockfile-only --no-frozen-lockfile`,
    rebuild: (manifests) => rebuildWith("pnpm", manifests),
  },
  {
    command: /\b(?:corepack )?yarn(?: install)?(?: --?[\w=-]+)*(?=\s*(?:$|&&|;))/,
    needed: () => true,
    download: yarnWithoutScripts,
    relock: yarnWithoutScripts,
    rebuild: (manifests) => rebuildWith("yarn", manifests),
  },
];

function yarnWithoutScripts(manifests: Texts): string {
  return `yarn install ${isBerry(manifests) ? "--mode=skip-build --no-immutable" : "--ignore-scripts"}`;
}
