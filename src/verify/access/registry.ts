import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Texts } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { readIfPresent } from "../../platform/files.ts";
import { SECRET_NAME } from "../context.ts";

const PROXY = /^(https?|all|no)_proxy$/i;
const CERTIFICATES = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/;
const PASSED = [PROXY, CERTIFICATES, ...collect(({ install }) => install?.registryVariables)];
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/@]+@/g;
const VARIABLE = /\$\{(\w+)[^}]*\}/g;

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
  credentials: string[];
}

/** The operator's registry, proxy and certificate settings, and nothing else of their environment. */
export function readRegistry(manifests: Texts, checkout: string): Registry {
  const { env } = process;
  const open: RegistrySettings = { env: {}, files: {} };
  const secret: RegistrySettings = { env: {}, files: {} };
  const credentials: string[] = [];
  const expand = (text: string): string => text.replace(VARIABLE, (_, name) => env[name] ?? "");
  const withoutCredentials = (name: string, value: string): string | null => {
    credentials.push(...(value.match(URL_CREDENTIALS) ?? []));
    if (/(^|[\s_-])proxy\s*$/i.test(name)) return value;
    if (!SECRET_NAME.test(name.replace(/^\s*\/\/.*:/, "").replace(/always.auth|^\s*@.*:registry/, "")))
      return value.replace(URL_CREDENTIALS, "");
    credentials.push(value.trim().replace(/^"|"$/g, ""));
    return null;
  };

  for (const [name, value = ""] of Object.entries(env)) {
    if (!PASSED.some((pattern) => pattern.test(name))) continue;
    secret.env[name] = value;
    const plain = withoutCredentials(name, value);
    if (plain !== null) open.env[name] = plain;
  }
  for (const { path, lines: wanted = /./, sources, withoutCredentials: strip } of collect(
    ({ install }) => install?.registryFiles,
  )) {
    const own = join(env.HOME || homedir(), path);
    const text = (sources?.({ own, checkout, manifests }) ?? [own])
      .map((source) => readIfPresent(source) ?? "")
      .join("\n");
    if (strip) {
      if (text) open.files[path] = secret.files[path] = strip(text).replace(URL_CREDENTIALS, "");
      continue;
    }
    const lines = expand(text)
      .split("\n")
      .filter((line) => line.trim() && wanted.test(line));
    if (lines.length === 0) continue;
    secret.files[path] = lines.join("\n");
    open.files[path] = lines
      .flatMap((line) => {
        const [name = "", ...rest] = line.split("=");
        const plain = rest.length > 0 ? withoutCredentials(name, rest.join("=")) : undefined;
        return plain === null ? [] : [plain === undefined ? line : `${name}=${plain}`];
      })
      .join("\n");
  }
  // A committed settings file names its token by a variable.
  for (const path of collect(({ install }) => install?.interpolatedFiles)) {
    for (const [, name = ""] of (manifests.get(path) ?? "").matchAll(VARIABLE)) {
      if (!env[name]) continue;
      secret.env[name] = env[name];
      open.env[name] = withoutCredentials(name, env[name]) ?? "withheld";
    }
  }

  const values = [
    ...Object.values(open.env),
    ...Object.values(open.files).flatMap((text) => text.split("\n").map((line) => line.replace(/^.*?=\s*/, ""))),
  ];
  return {
    open,
    secret: JSON.stringify(open) === JSON.stringify(secret) ? null : secret,
    readPaths: values.filter(
      (value) => isAbsolute(value) && !/^\/(usr|etc|opt)?(\/|$)/.test(value) && existsSync(value),
    ),
    credentials,
  };
}
