import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Texts } from "../../ecosystems/ecosystem.ts";
import { readIfPresent } from "../../platform/files.ts";
import { SECRET_NAME } from "../context.ts";

const PROXY = /^(https?|all|no)_proxy$/i;
const CERTIFICATES =
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|CARGO_HTTP_CAINFO)$/;
const NPM_KEY =
  "(.*registry|.*proxy|ca|cafile|strict[-_]ssl|nodedir|always[-_]auth|fetch[-_].*|replace[-_]registry[-_]host|omit[-_]lockfile.*|.*_auth.*|.*_password|.*username)";
const REGISTRY = new RegExp(
  `^(npm_config_${NPM_KEY}|COREPACK_(NPM_.*|INTEGRITY_KEYS)|YARN_(NPM_.*|REGISTRY)|PIP_(.*INDEX.*|TRUSTED_HOST|FIND_LINKS|DEFAULT_TIMEOUT)|UV_(.*INDEX.*|NATIVE_TLS)|CARGO_REGISTR.*|GO(PROXY|PRIVATE|NOSUMDB|SUMDB|NOPROXY))$`,
  "i",
);

/** Files under HOME, and which of their lines concern registries. */
const FILES: Record<string, RegExp> = {
  ".npmrc": new RegExp(`^\\s*${NPM_KEY}(\\[\\])?\\s*=`, "i"),
  ".config/pip/pip.conf": /./,
  ".pip/pip.conf": /./,
  ".config/uv/uv.toml": /./,
  ".cargo/config.toml": /^(?!\s*(target-dir|rustc-wrapper))/,
  ".cargo/credentials.toml": /./,
};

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
  // A project's .npmrc is often ignored by Git, because it holds a token.
  const local = manifests.has(".npmrc") ? [] : [join(checkout, ".npmrc")];
  const open: RegistrySettings = { env: {}, files: {} };
  const secret: RegistrySettings = { env: {}, files: {} };
  const credentials: string[] = [];
  const expand = (text: string): string => text.replace(VARIABLE, (_, name) => env[name] ?? "");
  const withoutCredentials = (name: string, value: string): string | null => {
    credentials.push(...(value.match(URL_CREDENTIALS) ?? []));
    if (/proxy\s*$/i.test(name) && name !== "GOPROXY") return value;
    if (!SECRET_NAME.test(name.replace(/^\s*\/\/.*:/, "").replace(/always.auth|^\s*@.*:registry/, "")))
      return value.replace(URL_CREDENTIALS, "");
    credentials.push(value.trim().replace(/^"|"$/g, ""));
    return null;
  };

  for (const [name, value = ""] of Object.entries(env)) {
    if (![PROXY, CERTIFICATES, REGISTRY].some((pattern) => pattern.test(name))) continue;
    secret.env[name] = value;
    const plain = withoutCredentials(name, value);
    if (plain !== null) open.env[name] = plain;
  }
  for (const [path, wanted] of Object.entries(FILES)) {
    const lines = expand(
      [...sourcesOf(path, env), ...(path === ".npmrc" ? local : [])]
        .map((source) => readIfPresent(source) ?? "")
        .join("\n"),
    )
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
  // A committed .npmrc names its token by a variable.
  for (const path of [".npmrc", ".yarnrc.yml"]) {
    for (const [, name = ""] of (manifests.get(path) ?? "").matchAll(VARIABLE)) {
      if (!env[name]) continue;
      secret.env[name] = env[name];
      open.env[name] = withoutCredentials(name, env[name]) ?? "withheld";
    }
  }

  const values = [
    ...Object.values(open.env),
    ...(open.files[".npmrc"] ?? "").split("\n").map((line) => line.replace(/^.*?=\s*/, "")),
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

function sourcesOf(path: string, env: NodeJS.ProcessEnv): string[] {
  const own = join(env.HOME || homedir(), path);
  if (path === ".npmrc")
    return [
      "/etc/npmrc",
      "/usr/etc/npmrc",
      "/usr/local/etc/npmrc",
      env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? own,
    ];
  if (path === ".pip/pip.conf") return [existsSync(own) ? own : "/etc/pip.conf"];
  return [path.startsWith(".cargo/") && env.CARGO_HOME ? join(env.CARGO_HOME, path.slice(".cargo/".length)) : own];
}
