// Whether a repository leaves its package manager to download from registries, and to do nothing else.
import { basename } from "node:path";
import { jsonTable, type Texts, yamlTable } from "../manifest.ts";
import { stringsUnder } from "../path-dependencies.ts";
import { hostsIn, PUBLIC_REGISTRY } from "../sealed-parts.ts";

const DEPENDENCY_KEYS = /ependencies$|^(overrides|resolutions)$/;
/** A version range, a tag, a workspace's member, or another name for a package of the registry. */
const FROM_REGISTRY = /^((npm|jsr):(@[\w.-]+\/)?|workspace:|catalog:)?(?!\.|.*\.(tgz|tar|gz)$)[^:/]*$/i;
/** These switches let a download run code, pack a folder or trust any certificate. */
const RISKY_SWITCH = /ssl|script|install.links/i;
const WORKSPACE_LISTS = /^(packages|catalogs?|\w+BuiltDependencies|allowBuilds)$/;

/** `hosts` are those that the operator's own settings name. Whatever this does not recognise counts as not inert. */
export function hasInertDownload(manifests: Texts, hosts: readonly string[]): boolean {
  const namesKnownHosts = (text: string): boolean =>
    hostsIn(text).every((host) => hosts.includes(host) || PUBLIC_REGISTRY.test(host));
  const isInertSetting = (line: string): boolean =>
    /^\s*([#;].*)?$/.test(line) ||
    (/^\s*[\w-]+\s*=\s*(true|false)\s*$/.test(line) && !RISKY_SWITCH.test(line)) ||
    (/^\s*(@[\w.-]+:)?registry\s*=\s*https?:\/\/[^\s$]+\s*$/.test(line) && namesKnownHosts(line));
  const isFromKnownHost = (source: string): boolean => /^https?:\/\/[^\s\\]+$/.test(source) && namesKnownHosts(source);
  const isInertLine = (line: string): boolean =>
    !/resolved|tarball|repo:|directory:/.test(line) ||
    isFromKnownHost(line.match(/(?:resolved|tarball):? +"?([^"},]*)/)?.[1] ?? "");
  // npm also lists a workspace's members there, by their folders.
  const isInertEntry = (source: string): boolean => isFromKnownHost(source) || manifests.has(`${source}/package.json`);
  return [...manifests].every(([path, text]) => {
    const name = basename(path);
    const lines = text.split(/\r\n?|\n/);
    if (name === ".npmrc") return lines.every(isInertSetting);
    if (name === "package.json") return isInertManifest(text);
    if (name === "pnpm-workspace.yaml") return Object.keys(yamlTable(text)).every((key) => WORKSPACE_LISTS.test(key));
    if (/^(package-lock|npm-shrinkwrap)\.json$/.test(name))
      return stringsUnder(jsonTable(text), /^resolved$/).every(isInertEntry);
    if (name === "pnpm-lock.yaml" || name === "yarn.lock") return lines.every(isInertLine);
    return !/^\.(yarnrc|pnpmfile)/.test(name);
  });
}

function isInertManifest(text: string): boolean {
  const json = jsonTable(text);
  // A manifest that does not parse may be a link to one that does.
  if (Object.keys(json).length === 0 && text.trim() !== "{}") return false;
  return stringsUnder(json, DEPENDENCY_KEYS).every((specifier) => FROM_REGISTRY.test(specifier));
}
