// A lockfile decides what is really installed, whatever the manifest says.
import { posix } from "node:path";
import { jsonTable, type Table, table } from "../manifest.ts";
import { type FileChange, hostsIn, type PartChange, registryTest, type Scope } from "../sealed-parts.ts";
import { isUpgrade } from "../upgrades.ts";
import { isTool } from "./package-json.ts";

export function packagesOf(text: string): Map<string, Table> {
  const lock = jsonTable(text);
  const nested = (parent: string, dependencies: unknown): [string, Table][] =>
    Object.entries(table(dependencies)).flatMap(([name, entry]) => [
      [`${parent}node_modules/${name}`, table(entry)],
      ...nested(`${parent}node_modules/${name}/`, table(entry).dependencies),
    ]);
  const entries = lock.packages ? Object.entries(table(lock.packages)) : nested("", lock.dependencies);
  return new Map(entries.filter(([key]) => key.includes("node_modules/")).map(([key, entry]) => [key, table(entry)]));
}

/** Packages that now come from somewhere other than a registry or gain an install script, and tools whose version changed. */
export function compareNpmLock(change: FileChange, scope: Scope): PartChange[] {
  const [before, after] = [packagesOf(change.before), packagesOf(change.after)];
  const isRegistry = registryTest(change.before, scope);
  const recordsScripts = "packages" in jsonTable(change.before);
  const nameOf = (key: string): string => key.replace(/^.*node_modules\//, "");
  const installed = new Set(
    [...before]
      .filter(([key, entry]) => !entry.link && (entry.name ?? nameOf(key)) === nameOf(key))
      .map(([key]) => nameOf(key)),
  );
  const show = (entry: Table): string => [entry.name, entry.version, entry.resolved].filter(Boolean).join(" ");
  return [...after].flatMap(([key, entry]): PartChange[] => {
    const old = before.get(key);
    const name = nameOf(key);
    const sameContent =
      old?.version === entry.version &&
      (!old?.integrity ||
        !entry.integrity ||
        old.integrity === entry.integrity ||
        /^sha1-/.test(String(old.integrity)));
    if (old && show(old) === show(entry) && sameContent) return [];
    const { resolved, version, link } = entry;
    const tarball = `/${entry.name ?? name}/-/${posix.basename(String(entry.name ?? name))}-${version}.tgz`;
    const [host] = hostsIn(String(resolved));
    const fromRegistry =
      !/[:/]/.test(String(version)) &&
      (resolved === undefined ||
        (host !== undefined &&
          isRegistry(host) &&
          decodeURIComponent(String(resolved).replace(/%(?!2f|40)/gi, "")).endsWith(tarball)));
    const replaces = installed.has(name) && Boolean(link || (entry.name ?? name) !== name);
    const swapped = replaces || (!link && !fromRegistry) || (old?.version === version && !sameContent);
    const upgraded =
      key === `node_modules/${name}` && isTool(name, scope) && old !== undefined && old.version !== version;
    // The first format of the lockfile does not record install scripts.
    const gainsScript = Boolean(old && entry.hasInstallScript && !old.hasInstallScript && recordsScripts);
    const now = `+${key}: ${show(entry)}${gainsScript ? ", which now has an install script" : ""}`;
    const lines = [...(old ? [`-${key}: ${show(old)}`] : []), now];
    if (swapped || gainsScript) return [{ install: true, lines }];
    return upgraded ? [{ install: false, lines, isUpgrade: isUpgrade([`- ${old.version}`, `+ ${version}`]) }] : [];
  });
}
