import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import { shellWord } from "../../platform/text.ts";
import type { Install, Installer, Resolution } from "../install.ts";
import { at, jsonTable, named, type Texts, table } from "../manifest.ts";
import { hasInertDownload } from "./inert-download.ts";
import { packagesOf } from "./lockfile.ts";
import { npmCache } from "./npm-cache.ts";
import { DEPENDENCY_TABLES, INSTALL_SCRIPTS } from "./package-json.ts";
import { berryUpgrades, npmUpgrades, pnpmUpgrades, yarnUpgrades } from "./upgrades.ts";

const NPM_KEY =
  "(.*registry|.*proxy|ca|cafile|strict[-_]ssl|nodedir|always[-_]auth|fetch[-_].*|replace[-_]registry[-_]host|omit[-_]lockfile.*|.*_auth.*|.*_password|.*username)";

/** Some versions run the `prepare` script of a Git dependency or a workspace in spite of --ignore-scripts. */
const NO_SCRIPTS = 'npm_config_script_shell=/bin/true npm_config_git="$(command -v git)"';

/** The operator's own npm setting would otherwise add or remove the address of every package in the lockfile. */
function lockPrefix(manifests: Texts): string {
  const lock = manifests.get("npm-shrinkwrap.json") ?? manifests.get("package-lock.json") ?? "";
  const entries = [...packagesOf(lock).values()].filter(({ integrity }) => integrity);
  if (entries.length === 0) return NO_SCRIPTS;
  const omits = entries.filter(({ resolved }) => !resolved).length > entries.length / 2;
  return `${NO_SCRIPTS} npm_config_omit_lockfile_registry_resolved=${omits}`;
}

const NPM_LOCKFILES = ["npm-shrinkwrap.json", "package-lock.json"];
/** These decide what an install chooses. Others are left out, since some can make npm run code. */
const CHOOSING_OPTIONS = / --(legacy-peer-deps|force|(before|tag)=\S+)(?= |$)/g;
const npmLock = (manifests: Texts): string =>
  `${lockPrefix(manifests)} npm install --ignore-scripts --package-lock-only`;

function npmResolution({ manifests, command }: { manifests: Texts; command: string }): Resolution | null {
  const ignoresLock = /--no-package-lock|package-lock *= *false/.test(`${command}\n${manifests.get(".npmrc")}`);
  if (ignoresLock && NPM_LOCKFILES.some((name) => manifests.has(name))) return null;
  return { command: [npmLock(manifests), ...(command.match(CHOOSING_OPTIONS) ?? [])].join(""), files: NPM_LOCKFILES };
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

export function rebuildWith(program: string, manifests: Texts): string[] {
  const { workspaces } = jsonTable(manifests.get("package.json"));
  const hasMembers = Boolean(workspaces) || manifests.has("pnpm-workspace.yaml");
  const packages = named(manifests, "package.json").filter(([path]) => hasMembers || path === "package.json");
  return packages.flatMap(([path, text]) => {
    const scripts = ["preinstall", "install", "postinstall", "prepare"].filter((name) =>
      at(jsonTable(text), "scripts", name),
    );
    const runs = scripts
      .filter((name) => name !== "postinstall" || !scripts.includes("install"))
      .map((name) => `${program} run ${name}`);
    if (!scripts.includes("install") && manifests.has(path.replace(/package\.json$/, "binding.gyp")))
      runs.unshift("npm rebuild");
    return runs.map((run) => `(cd ${shellWord(dirname(path))} && ${run})`);
  });
}

const isBerry = (manifests: Texts): boolean =>
  manifests.has(".yarnrc.yml") || /"yarn@[2-9]/.test(manifests.get("package.json") ?? "");

const installers: Installer[] = [
  {
    command: /\bnpm (?:ci|install|i)(?: --?[\w=-]+)*/,
    needed: hasWork,
    cache: npmCache,
    download: () => `${NO_SCRIPTS} npm install --ignore-scripts --no-save`,
    hasInertDownload,
    relock: (manifests) => (NPM_LOCKFILES.some((name) => manifests.has(name)) ? npmLock(manifests) : null),
    resolution: npmResolution,
    portableFolder: "node_modules",
    upgrades: (manifests) => npmUpgrades(lockPrefix(manifests)),
    rebuild: (manifests) => rebuildWith("npm", manifests),
  },
  {
    command: /\b(?:corepack )?pnpm (?:install|i)(?: --?[\w=-]+)*/,
    download: () => `${NO_SCRIPTS} pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile`,
    hasInertDownload,
    relock: () => `${NO_SCRIPTS} pnpm install --ignore-scripts --lockfile-only --no-frozen-lockfile`,
    portableFolder: "node_modules",
    upgrades: () => pnpmUpgrades(NO_SCRIPTS),
    rebuild: (manifests) => rebuildWith("pnpm", manifests),
  },
  {
    command: /\b(?:corepack )?yarn(?: install)?(?: --?[\w=-]+)*(?=\s*(?:$|&&|;))/,
    download: yarnWithoutScripts,
    hasInertDownload,
    relock: yarnWithoutScripts,
    portableFolder: "node_modules",
    upgrades: (manifests) => (isBerry(manifests) ? berryUpgrades : yarnUpgrades)(NO_SCRIPTS),
    rebuild: (manifests) => rebuildWith("yarn", manifests),
  },
];

function yarnWithoutScripts(manifests: Texts): string {
  return `${NO_SCRIPTS} yarn install ${isBerry(manifests) ? "--mode=skip-build --no-immutable" : "--ignore-scripts"}`;
}

function programsIn(folder: string): Map<string, string> {
  const providerOf = (file: string): string => {
    // pnpm writes a script where the others link.
    const target = lstatSync(file).isSymbolicLink()
      ? readlinkSync(file)
      : (readPlainFile(file)?.match(/"\$basedir\/(\.\.\/[^"]+)"/)?.[1] ?? "");
    return target.replace(/^.*node_modules\/|^\.\.\//, "").match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? "";
  };
  return new Map(entriesOf(join(folder, ".bin")).map(({ name }) => [name, providerOf(join(folder, ".bin", name))]));
}

/** Checks must name the same store as set-up did, since `pnpm install` deletes a node_modules that came from another. */
export function pnpmStore(setup: string, tmp: string): Record<string, string> {
  const store = join(tmp, "pnpm");
  return setup.includes("pnpm") ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
}

export const install: Install = {
  installers,
  programsIn,
  registryVariables: new RegExp(
    `^(npm_config_${NPM_KEY}|COREPACK_(NPM_.*|INTEGRITY_KEYS)|YARN_(NPM_.*|REGISTRY))$`,
    "i",
  ),
  registryFiles: [
    {
      path: ".npmrc",
      lines: new RegExp(`^\\s*${NPM_KEY}(\\[\\])?\\s*=`, "i"),
      sources: (own) => [
        ...["/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc"],
        process.env.npm_config_userconfig ?? process.env.NPM_CONFIG_USERCONFIG ?? own,
      ],
      // A project's .npmrc is often ignored by Git, because it holds a token.
      isAlsoInProject: true,
    },
  ],
  interpolatedFiles: [".npmrc", ".yarnrc.yml"],
  env({ tmp, command, manifests }) {
    const usesYarn1 = named(manifests, "yarn.lock").some(([, text]) => text.includes("yarn lockfile v1"));
    return {
      npm_config_cache: join(tmp, "npm"),
      npm_config_prefer_offline: "true",
      // By default npm and pnpm wait 70 seconds in all before they give up on a registry.
      npm_config_fetch_retry_mintimeout: "500",
      npm_config_fetch_retry_maxtimeout: "2000",
      npm_config_audit: "false",
      npm_config_fund: "false",
      YARN_ENABLE_GLOBAL_CACHE: "false",
      ...pnpmStore(command, tmp),
      ...(usesYarn1 ? { YARN_CACHE_FOLDER: join(tmp, "yarn") } : {}),
    };
  },
  // npm links a `file:` dependency. The others copy it.
  holdsProject: ({ command, manifests }) =>
    !/\bnpm /.test(command) && named(manifests, "package.json").some(([, text]) => text.includes('"file:')),
};
