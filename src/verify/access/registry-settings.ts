// The operator's own registry, proxy and certificate settings, each with and without its credentials.
import { homedir } from "node:os";
import { join } from "node:path";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import type { RegistryFile } from "../../ecosystems/install.ts";
import { readIfPresent } from "../../platform/files.ts";

export const SECRET_NAME = /token|secret|passw|credential|auth|_key$/i;
export const VARIABLE = /\$\{(\w+)[^}]*\}/g;
export const URL_CREDENTIALS = /(?<=:\/\/)[^\s/]+@/g;
const PROXY = /^(https?|all|no)_proxy$/i;
const CERTIFICATES = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/;

/** One variable, or one line of a file. */
export interface Setting {
  /** Where the operator keeps it, in words. */
  origin: string;
  /** The file in set-up's HOME that gets it. Null for a variable. */
  file: string | null;
  name: string;
  value: string;
  /** The value with no credential in it. Null when it is nothing but one. */
  plain: string | null;
  /** It stands in an untracked file of this very checkout, so the operator meant it for this repository. */
  isForRepository: boolean;
}

/** Whether a setting of this name holds a credential. A host's or a scope's name that comes before it does not count. */
export function namesCredential(name: string): boolean {
  return (
    SECRET_NAME.test(name.replace(/^\s*\/\/.*:/, "").replace(/always.auth|^\s*@.*:registry/i, "")) ||
    /client.cert|username/i.test(name)
  );
}

export const namesProxy = (name: string): boolean => /(^|[\s_-])proxy\s*$/i.test(name);

function withoutCredentials(name: string, value: string): string | null {
  const innerNames = value.match(/[\w-]+(?=\s*=)/g) ?? [];
  return [name, ...innerNames].some(namesCredential) ? null : value.replace(URL_CREDENTIALS, "");
}

function variablesMatching(patterns: readonly RegExp[]): Setting[] {
  return Object.entries(process.env)
    .filter(([name]) => patterns.some((pattern) => pattern.test(name)))
    .map(([name, value = ""]) => ({
      origin: `the variable ${name}`,
      file: null,
      name,
      value,
      plain: withoutCredentials(name, value),
      isForRepository: false,
    }));
}

export const networkSettings = (): Setting[] => variablesMatching([PROXY, CERTIFICATES]);

/** `ownFiles` are the names of the operator's own files at the root of `checkout`. */
export function settingsOf({ install }: Ecosystem, checkout: string, ownFiles: readonly string[]): Setting[] {
  const files = (install?.registryFiles ?? []).flatMap((file) => {
    const own = join(homedir(), file.path);
    const inCheckout = file.isAlsoInProject && ownFiles.includes(file.path);
    return [
      ...(file.sources?.(own) ?? [own]).flatMap((source) => linesOf(file, source, false)),
      ...(inCheckout ? linesOf(file, join(checkout, file.path), true) : []),
    ];
  });
  return [...variablesMatching(install?.registryVariables ? [install.registryVariables] : []), ...files];
}

function linesOf(
  { path, lines = /./, select, isOpaque }: RegistryFile,
  source: string,
  isForRepository: boolean,
): Setting[] {
  const text = readIfPresent(source);
  if (!text) return [];
  const place = { origin: source, file: path, isForRepository };
  const chosen = select?.(text) ?? text;
  if (isOpaque) {
    const value = chosen.replace(URL_CREDENTIALS, "");
    return [{ ...place, name: "", value, plain: value }];
  }
  return chosen
    .replace(VARIABLE, (_, name) => process.env[name] ?? "")
    .split(/\r?\n/)
    .filter((line) => line.trim() && lines.test(line) && !/^\s*[#;]/.test(line))
    .map((line) => {
      const [, name = "", value = ""] = line.match(/^([^=]*=)?(.*)$/) ?? [];
      return { ...place, name, value, plain: withoutCredentials(name.replace(/\s*=$/, ""), value) };
    });
}
