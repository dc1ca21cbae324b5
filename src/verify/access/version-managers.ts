// The shims of mise and asdf choose a version from files that a sandbox lacks, and then run the system's program in silence.
import { mkdtempSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { execaSync } from "execa";
import { z } from "zod";
import { at, table, tomlTable } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { isInside, leadsOutside, readIfPresent, upFrom } from "../../platform/files.ts";
import { entriesOf } from "../../platform/folders.ts";
import { findProgram } from "../../platform/programs.ts";
import { oneLine, parseJson } from "../../platform/text.ts";
import { type Toolchains, toolchains } from "./toolchains.ts";

const TOOL_VERSIONS = ".tool-versions";
/** In mise's order of precedence. */
const MISE_FILES = [
  ...["mise.local.toml", ".mise.local.toml", "mise.toml", ".mise.toml"],
  ...["mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml", TOOL_VERSIONS],
];
/** No template, nothing else that mise would evaluate, and no path, which would become readable as a toolchain. */
const PLAIN = /^(?!path:|.*\.\.)[\w@][\w.+:@/*-]*$/;
const MISE_TIMEOUT_MS = 60_000;

const listSchema = z.record(z.string(), z.array(z.object({ version: z.string(), installed: z.boolean() })));

export interface ChosenToolchains extends Toolchains {
  /** What a sandbox's HOME must hold, by file name. */
  homeFiles: Record<string, string>;
  /** Versions that are asked for and not installed. */
  missing: { tool: string; version: string }[];
  /** Why the version manager could not be asked. */
  problem: string | null;
}

/** The toolchains that the operator's shell would use in `checkout`. */
export function toolchainsFor(checkout: string, hidden: readonly string[], env = process.env): ChosenToolchains {
  const home = env.HOME || homedir();
  const path = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const shims = path.find((folder) => miseBehind(folder) !== null);
  const { folders, ...answer } = shims
    ? askMise(miseBehind(shims) ?? "", checkout, home, env)
    : { folders: [], missing: [], problem: null };
  const tools = toolchains(
    {
      ...(shims && { MISE_DATA_DIR: dirname(shims) }),
      ...env,
      PATH: path.flatMap((folder) => (folder === shims ? folders : [folder])).join(delimiter),
    },
    hidden,
  );
  // asdf's own shims work in a sandbox, once HOME says what the folders above the checkout would have said.
  const isAsdf = "ASDF_DATA_DIR" in tools.env || findProgram("asdf", tools.env.PATH) !== null;
  const pins = isAsdf ? pinsIn(checkout, [...upFrom(checkout), home], [TOOL_VERSIONS]) : "";
  const settings = isAsdf ? readIfPresent(env.ASDF_CONFIG_FILE || join(home, ".asdfrc")) : null;
  const legacy = settings?.match(/^\s*legacy_version_file\s*=.*/m)?.[0];
  const chosen = Object.entries(env).filter(([name, value]) => value && /^ASDF_\w+_VERSION$/.test(name));
  return {
    ...answer,
    readPaths: tools.readPaths,
    env: { ...tools.env, ...timeZoneOf(env), ...(Object.fromEntries(chosen) as Record<string, string>) },
    homeFiles: { ...(pins && { [TOOL_VERSIONS]: pins }), ...(legacy && { ".asdfrc": `${legacy}\n` }) },
  };
}

/** Tests that pass for the operator may depend on their zone. Without TZ, a sandbox reads /etc/localtime as they do. */
function timeZoneOf(env: NodeJS.ProcessEnv): Record<string, string> {
  const zone = (env.TZ ?? "").replace(/^:/, "");
  return /^[\w<][\w<>+,.:/-]*$/.test(zone) ? { TZ: zone } : {};
}

/** The program, when `folder` holds its shims. */
function miseBehind(folder: string): string | null {
  const link = basename(folder) === "shims" && entriesOf(folder).find((entry) => entry.isSymbolicLink());
  const target = link ? resolve(folder, readlinkSync(join(folder, link.name))) : "";
  return basename(target) === "mise" ? target : null;
}

/** A repository's mise.toml can run code. So mise is asked in a folder that holds the versions and nothing else. */
function askMise(
  mise: string,
  checkout: string,
  home: string,
  env: NodeJS.ProcessEnv,
): Pick<ChosenToolchains, "missing" | "problem"> & { folders: string[] } {
  const cwd = mkdtempSync(join(tmpdir(), "oms-mise-"));
  try {
    // mise reads the global files in HOME itself, and ranks them last.
    const folders = upFrom(checkout).filter((folder) => folder !== home);
    writeFileSync(join(cwd, TOOL_VERSIONS), pinsIn(checkout, folders, MISE_FILES));
    // Whether these count is the operator's setting of mise.
    for (const name of collect(({ toolchain }) => toolchain?.pins)) {
      const version = textOf(checkout, join(checkout, name)).trim();
      if (PLAIN.test(version)) writeFileSync(join(cwd, name), `${version}\n`);
    }
    const quiet = { MISE_OFFLINE: "1", MISE_TRUSTED_CONFIG_PATHS: cwd, MISE_CEILING_PATHS: dirname(cwd) };
    const options = { cwd, env: { ...env, ...quiet }, extendEnv: false, reject: false, timeout: MISE_TIMEOUT_MS };
    const paths = execaSync(mise, ["bin-paths"], options);
    if (paths.failed) {
      const said = oneLine(paths.stderr || (paths.shortMessage ?? ""), 500);
      const problem = `mise's shims are on PATH, and "mise bin-paths" fails: ${said}\nFix that, or put the tools' own bin folders on PATH.`;
      return { folders: [], missing: [], problem };
    }
    const listed = listSchema.safeParse(parseJson(execaSync(mise, ["ls", "--current", "--json"], options).stdout));
    const missing = Object.entries(listed.data ?? {}).flatMap(([tool, [first]]) =>
      first && !first.installed && first.version !== "system" ? [{ tool, version: first.version }] : [],
    );
    return { folders: paths.stdout.split("\n").filter(isAbsolute), missing, problem: null };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** One .tool-versions for all these files. The first to name a tool decides. */
function pinsIn(checkout: string, folders: readonly string[], names: readonly string[]): string {
  const pins = new Map<string, string>();
  for (const file of folders.flatMap((folder) => names.map((name) => join(folder, name)))) {
    for (const [tool = "", ...versions] of rowsOf(file, textOf(checkout, file))) {
      const isPlain = versions.length > 0 && [tool, ...versions].every((word) => PLAIN.test(word));
      if (isPlain && !pins.has(tool)) pins.set(tool, `${tool} ${versions.join(" ")}\n`);
    }
  }
  return [...pins.values()].join("");
}

function rowsOf(file: string, text: string): string[][] {
  if (!file.endsWith(".toml")) return text.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  return Object.entries(table(tomlTable(text).tools)).map(([tool, wanted]) => [
    tool,
    ...[wanted].flat().map((one) => String(typeof one === "object" ? at(table(one), "version") : one)),
  ]);
}

function textOf(checkout: string, file: string): string {
  try {
    if (isInside(file, checkout) && leadsOutside(checkout, file)) return "";
    return statSync(file).isFile() ? (readIfPresent(file) ?? "").replace(/^\ufeff/, "") : "";
  } catch {
    return "";
  }
}
