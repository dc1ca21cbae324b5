// npm keeps each download under its hash, and installs a locked package from there without asking a registry.
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { readIfPresent } from "../../platform/files.ts";
import type { Download, DownloadCache } from "../install.ts";
import { jsonTable, type Texts, table } from "../manifest.ts";
import { packagesOf } from "./lockfile.ts";

const lockfileOf = (manifests: Texts): string =>
  manifests.has("npm-shrinkwrap.json") ? "npm-shrinkwrap.json" : "package-lock.json";

function downloadsIn(lock: string): Download[] {
  return [...packagesOf(lock)].flatMap(([place, { version, integrity }]) => {
    const [, base64] = /\bsha512-([\w+/]{86}==)/.exec(String(integrity)) ?? [];
    if (!base64) return [];
    const sha512 = Buffer.from(base64, "base64").toString("hex");
    const path = join("_cacache/content-v2/sha512", sha512.slice(0, 2), sha512.slice(2, 4), sha512.slice(4));
    return { id: `${place} ${version} ${sha512}`, sha512, path };
  });
}

export const npmCache: DownloadCache = {
  operatorsFolder() {
    const { npm_config_cache, NPM_CONFIG_CACHE, npm_config_userconfig, NPM_CONFIG_USERCONFIG } = process.env;
    const settings = readIfPresent(npm_config_userconfig ?? NPM_CONFIG_USERCONFIG ?? join(homedir(), ".npmrc"));
    const folder = npm_config_cache ?? NPM_CONFIG_CACHE ?? /^\s*cache\s*=\s*"?(.*?)"?\s*$/m.exec(settings ?? "")?.[1];
    return (folder ?? "~/.npm").replace(/^(~|\$\{HOME\})(?=\/)/, homedir());
  },
  setupFolder: "npm",
  installRecord: "node_modules/.package-lock.json",
  installed: downloadsIn,
  locked: (manifests) => downloadsIn(manifests.get(lockfileOf(manifests)) ?? ""),
  // npm looks in its cache only for a package that has an address. It does not matter which.
  offlineManifests(manifests) {
    const lock = jsonTable(manifests.get(lockfileOf(manifests)));
    for (const [place, entry] of Object.entries(table(lock.packages))) {
      const locked = table(entry);
      const name = String(locked.name ?? place.replace(/^.*node_modules\//, ""));
      if (locked.integrity)
        locked.resolved ??= `https://registry.npmjs.org/${name}/-/${basename(name)}-${locked.version}.tgz`;
    }
    return { [lockfileOf(manifests)]: JSON.stringify(lock) };
  },
};
