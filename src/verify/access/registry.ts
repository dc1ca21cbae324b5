// What set-up gets in order to reach a registry: the operator's settings, and credentials where they were granted.

import { existsSync, statSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isInstallConfiguration, isManifest } from "../../ecosystems/paths.ts";
import { collect, ecosystems } from "../../ecosystems/registry.ts";
import { hostsIn } from "../../ecosystems/sealed-parts.ts";
import { sha256 } from "../../platform/digest.ts";
import { isInside } from "../../platform/files.ts";
import { anywhere } from "../../platform/glob.ts";
import { SYSTEM_FOLDERS } from "../../sandbox/sandbox.ts";
import { stepsOf } from "../dependencies/steps.ts";
import { type Gate, SETUP, wishFor } from "./gate.ts";
import { isOffLimits, resolveLinks } from "./off-limits.ts";
import {
  namesCredential,
  namesProxy,
  networkSettings,
  type Setting,
  settingsOf,
  URL_CREDENTIALS,
  VARIABLE,
} from "./registry-settings.ts";
import { setupPorts } from "./setup-ports.ts";

/** Every sandbox has its own values for these. */
const SET_BY_SANDBOX = ["HOME", "PATH", "PWD", "TMPDIR", "USER", "LANG", "CI", "TZ"];
/** The settings whose value is a file or folder that set-up has to read. */
const NAMES_PATH =
  /ca.?(file|info|bundle|cert)|cert(_file|_dir)?\W*$|find.links|nodedir|mirror|index|directory|local-registry/i;

export interface RegistrySettings {
  env: Record<string, string>;
  /** Contents by path under HOME. */
  files: Record<string, string>;
}

export interface Registry {
  /** For commands that run a package's code. */
  open: RegistrySettings;
  /** With credentials, for downloads alone. Null when there are none. */
  secret: RegistrySettings | null;
  readPaths: string[];
  /** Of registries and proxies on this machine's loopback. */
  ports: number[];
  credentials: string[];
}

export interface RegistrySource {
  setup: string | null;
  /** Those that the repository's own files set for set-up. */
  variables: [string, string][];
  /** The paths of the tree's symbolic links. */
  links: readonly string[];
  checkout: string;
  ownFiles: readonly string[];
  hidden: readonly string[];
}

export function readRegistry(manifests: Texts, source: RegistrySource, gate: Gate): Registry {
  const stacks = ecosystems.map((ecosystem) => {
    const settings = settingsOf(ecosystem, source.checkout, source.ownFiles);
    // A stack that the repository does not use has no need of its logins.
    return isUsed(ecosystem, manifests) ? settings : settings.map((one) => ({ ...one, value: one.plain ?? "" }));
  });
  const own = [...networkSettings(), ...stacks.flat()];
  const logins = own.filter(({ value, plain }) => value && value !== plain);
  const proxies = logins.filter(({ name }) => namesProxy(name.replace(/=$/, "")));
  const tokens = logins.filter((one) => !proxies.includes(one) && !one.isForRepository);
  const allows = (what: string, settings: Setting[], givenTo: string): boolean =>
    settings.length > 0 &&
    source.setup !== null &&
    gate.allows(wishFor(`${what} in ${[...new Set(settings.map(({ origin }) => origin))].join(" and ")}`, givenTo), {
      isOptional: true,
    });

  const inScripts = allows("the proxy's password", proxies, SETUP) ? proxies : [];
  const downloads = downloadsOf(manifests, source, own);
  const hasTokens =
    downloads === "inert" ||
    (downloads === "steered" && allows("the registry logins", tokens, downloadUnder(manifests, source)));
  const inDownload = [
    ...inScripts,
    ...logins.filter((one) => one.isForRepository || (hasTokens && tokens.includes(one))),
  ];
  const [open, secret] = [assemble(own, inScripts), assemble(own, inDownload)];
  const registry = {
    open,
    secret,
    readPaths: own.flatMap(({ name, plain }) => (plain && NAMES_PATH.test(name) ? pathIn(plain, source.hidden) : [])),
    ports: setupPorts(
      own.flatMap(({ name, value }) => (/no.?proxy/i.test(name) ? [] : name + value)),
      manifests,
      source.setup,
      gate,
    ),
    credentials: logins.flatMap(({ value }) => value.match(URL_CREDENTIALS) ?? value.trim().replace(/^"|"$/g, "")),
  };
  if (source.setup !== null) addCommitted(registry, manifests, source, gate);
  return { ...registry, secret: JSON.stringify(open) === JSON.stringify(secret) ? null : secret };
}

function isUsed({ paths }: Ecosystem, manifests: Texts): boolean {
  return [...manifests.keys()].some(anywhere([...(paths?.projects ?? []), ...(paths?.lockfiles ?? [])]));
}

/**
 * A package manager does what the repository's settings tell it, and those can make it run code or send a token to
 * another host. So the operator's logins go to a download unasked only when the repository has no such say in it.
 */
function downloadsOf(manifests: Texts, source: RegistrySource, own: readonly Setting[]): "none" | "inert" | "steered" {
  const installers = collect(({ install }) => install?.installers);
  const steps = stepsOf(source.setup ?? "", installers, manifests).filter(({ installer }) => installer.download);
  if (steps.length === 0) return "none";
  const hosts = hostsIn(
    own.map(({ name, plain }) => `${name.replace(/^(npm_config_)?\/\//i, "https://")} ${plain}`).join("\n"),
  );
  const isInert = steps.every(
    ({ installer, folder }) => within(manifests, folder).size > 0 && installer.hasInertDownload?.(manifests, hosts),
  );
  // The text of a link is only its target's name, so what the package manager would read there is unknown.
  const hasLinkedSettings = source.links.some((path) => isManifest(path) || basename(path).startsWith("."));
  return isInert && !hasLinkedSettings && source.variables.length === 0 ? "inert" : "steered";
}

/** A token's grant names the settings that steer the download, so that it ends when those change. */
function downloadUnder(manifests: Texts, { variables }: RegistrySource): string {
  const files = [...manifests].filter(([path]) => isInstallConfiguration(path) && /(^|\/)\./.test(path));
  const names = [...files.map(([path]) => path), ...variables.map(([name]) => `its variable ${name}`)];
  const version = sha256(JSON.stringify([files, variables])).slice(0, 16);
  const settings = names.length > 0 ? `, as the repository sets it up in ${names.join(", ")} (version ${version})` : "";
  return `the package manager while it downloads${settings}`;
}

function assemble(settings: readonly Setting[], withCredentials: readonly Setting[]): RegistrySettings {
  const assembled: RegistrySettings = { env: {}, files: {} };
  for (const setting of settings) {
    const { file, name } = setting;
    const value = withCredentials.includes(setting) ? setting.value : setting.plain;
    if (value === null) continue;
    if (file === null) assembled.env[name] = value;
    else assembled.files[file] = `${assembled.files[file] ?? ""}${name}${value}\n`;
  }
  return assembled;
}

/** The setting's value as a path to mount, unless it is no path, is readable anyway, or must stay closed. */
function pathIn(value: string, hidden: readonly string[]): string[] {
  const path = value.trim().replace(/^["']|["']$/g, "");
  if (!isAbsolute(path) || !existsSync(path) || isOffLimits(path, hidden)) return [];
  return SYSTEM_FOLDERS.some((folder) => isInside(resolveLinks(path), folder) && isInside(path, folder)) ? [] : [path];
}

/** A committed settings file may name a variable or a certificate of the operator's. Each is a wish. */
function addCommitted(
  registry: Registry & { secret: RegistrySettings },
  manifests: Texts,
  source: RegistrySource,
  gate: Gate,
): void {
  const { open, secret } = registry;
  const given = new Set([...SET_BY_SANDBOX, ...Object.keys(open.env)]);
  for (const file of collect(({ install }) => install?.interpolatedFiles)) {
    const lines = (manifests.get(file) ?? "").split(/\r?\n/).filter((line) => !/^\s*[#;]/.test(line));
    const names = new Set(lines.flatMap((line) => [...line.matchAll(VARIABLE)].map(([, name = ""]) => name)));
    for (const name of [...names].filter((one) => !given.has(one) && process.env[one])) {
      const value = process.env[name] ?? "";
      const uses = lines.filter((line) => line.includes(`\${${name}`)).map((line) => line.trim());
      const isCredential =
        namesCredential(name) ||
        value.search(URL_CREDENTIALS) >= 0 ||
        uses.some((line) => namesCredential(line.replace(/(=|: ).*/, "")) || line.search(URL_CREDENTIALS) >= 0);
      // The addresses show the operator where the value could go.
      const addresses = isCredential ? lines.filter((line) => /\/\/|proxy/i.test(line)).map((line) => line.trim()) : [];
      const shown = [...new Set([...uses, ...addresses])].map((line) => JSON.stringify(line)).join(", ");
      const isGranted = gate.allows(
        wishFor(`the variable ${name} (${file} has ${shown})`, isCredential ? downloadUnder(manifests, source) : SETUP),
      );
      // Yarn refuses to start when a variable that its settings name is not set.
      open.env[name] ??= isGranted && !isCredential ? value : "withheld";
      secret.env[name] = isGranted ? value : (secret.env[name] ?? "withheld");
      if (isGranted && isCredential) registry.credentials.push(value);
    }
    for (const line of lines) {
      const [, name = "", value = ""] = line.match(/^(.*?)(?:=|: )(.*)$/) ?? [];
      const expanded = value.replace(VARIABLE, (whole, variable) =>
        SET_BY_SANDBOX.includes(variable) ? whole : (process.env[variable] ?? ""),
      );
      const [path] = NAMES_PATH.test(name) ? pathIn(expanded, source.hidden) : [];
      if (!path || registry.readPaths.includes(path)) continue;
      const kind = statSync(path).isDirectory() ? "folder" : "file";
      if (gate.allows(wishFor(`the ${kind} ${resolveLinks(path)}, which ${file} names`, SETUP)))
        registry.readPaths.push(path);
    }
  }
}
