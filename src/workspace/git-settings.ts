// Which of the operator's settings and variables reach Git when OMS runs it. Anything that is not listed here does not,
// so hooks, fsmonitor, diff drivers, pagers, editors, aliases and whatever a later Git adds cannot run.
import { homedir } from "node:os";
import { dirname, isAbsolute, resolve } from "node:path";
import type { Editable } from "./editable.ts";

/** A value of null is a key with no equals sign, which means true. */
export type Setting = readonly [key: string, value: string | null];

export interface ListedSetting {
  scope: string;
  /** Null for one from the environment. */
  file: string | null;
  key: string;
  value: string | null;
}

/** Stands in for a program that a change could edit. No such command exists, so Git fails where it would have run it. */
export const REFUSED = "oms-refused-program";

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join("|")})$`, "is");

/** How the repository is stored. Git reads these from the repository's own file alone. */
const FORMAT = anyOf("core\\.repositoryFormatVersion", "extensions\\.(?!worktreeConfig).+");

/** These start no program, and say nothing about where to connect. */
const PLAIN = anyOf(
  "core\\.(autocrlf|eol|safecrlf|checkRoundtripEncoding|fileMode|symlinks|ignoreCase|precomposeUnicode|longPaths)",
  "core\\.(attributesFile|excludesFile|sparseCheckout|sparseCheckoutCone|trustctime|checkStat|protect(HFS|NTFS))",
  "core\\.(sharedRepository|logAllRefUpdates|createObject|fsync|fsyncMethod|compression|bigFileThreshold|abbrev)",
  "core\\.(packedGitLimit|packedGitWindowSize|deltaBaseCacheLimit|filesRefLockTimeout|packedRefsTimeout)",
  "index\\.(sparse|version)|pack\\.(threads|windowMemory)|status\\.showUntrackedFiles",
  "(user|author|committer)\\.(name|email)|user\\.useConfigOnly|i18n\\.commitEncoding",
  "merge\\.(conflictStyle|default|directoryRenames|renameLimit|renames|renormalize)|diff\\.(renames|renameLimit)",
  "branch\\..+\\.(remote|merge)|filter\\..+\\.required",
);

/** These choose a server or a key, so they do not count in a file that a change can edit. */
const CONNECTION = anyOf(
  "remote\\..+\\.(url|pushurl|fetch|proxy|proxyAuthMethod|promisor|partialCloneFilter|lfsurl|lfspushurl)",
  "url\\..+\\.(insteadOf|pushInsteadOf)|http\\..+|ssh\\.variant|protocol\\.version",
  "protocol\\.((file|git|ssh|https?)\\.)allow|(transfer|fetch)\\.fsckObjects|fetch\\.fsck\\..+|push\\.(pushOption|gpgSign)",
  "credential\\..+|lfs\\..+|user\\.signingKey|gpg\\.format",
);

/** What an operator cannot work without: filters, merge drivers, signing, logging in, and the transfers of Git LFS. */
const COMMAND = anyOf(
  "filter\\..+\\.(clean|smudge|process)|merge\\..+\\.driver|gpg\\.ssh\\.defaultKeyCommand",
  "credential\\.(.+\\.)?helper|core\\.sshCommand|GIT_SSH_COMMAND",
  "lfs\\.extension\\..+\\.(clean|smudge)|lfs\\.customTransfer\\..+\\.(path|args)",
);
/** The same, where Git takes the value for the name of a file, and uses no shell. */
const PROGRAM = anyOf("gpg\\.(.+\\.)?program|core\\.(askPass|gitProxy)|GIT_(SSH|ASKPASS|PROXY_COMMAND)|SSH_ASKPASS");

const VARIABLES = anyOf(
  "GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|GIT_(SSL|PROXY_SSL|HTTP|LFS|TRACE)\\w*|GIT_(SSH_VARIANT|EXEC_PATH)",
  "GIT_(CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM|ATTR_NOSYSTEM|NO_LAZY_FETCH|ALTERNATE_OBJECT_DIRECTORIES)",
);

export interface Allowed {
  settings: Setting[];
  env: Record<string, string>;
  /** The settings and variables whose value is now `REFUSED`. */
  refused: string[];
}

export function allow(listed: readonly ListedSetting[], given: Record<string, string>, editable: Editable): Allowed {
  const isProgram = (key: string): boolean => COMMAND.test(key) || PROGRAM.test(key);
  const scrubbed = Object.entries(editable.scrub(given));
  const env = Object.fromEntries(scrubbed.filter(([name]) => !name.startsWith("GIT_") || VARIABLES.test(name)));
  const refused = new Set<string>();
  const vetted = (key: string, value: string, isEditable = false): string => {
    const isRelative = PROGRAM.test(key) && value.includes("/") && !isAbsolute(value) && !value.startsWith("~");
    if (value === "" || !(isEditable || isRelative || editable.isNamedBy(value, env.PATH))) return value;
    refused.add(key);
    return REFUSED;
  };
  for (const [name, value] of Object.entries(given)) if (isProgram(name)) env[name] = vetted(name, value);

  const files = new Set(listed.flatMap(({ file }) => file ?? []));
  const editableFiles = new Set([...files].filter((file) => editable.holds(file)));
  const settings = listed.flatMap((setting): Setting[] => {
    const { scope, file, key, value } = setting;
    const isEditable = file !== null && editableFiles.has(file);
    const included = includedBy(setting);
    if (isEditable && included) editableFiles.add(included);
    if (isProgram(key)) return [[key, vetted(key, value ?? "", isEditable)]];
    if (FORMAT.test(key)) return scope === "local" && !isEditable ? [[key, value]] : [];
    return PLAIN.test(key) || (CONNECTION.test(key) && !isEditable) ? [[key, value]] : [];
  });
  return { settings, env, refused: [...refused] };
}

/** The file that an `include` or `includeIf` names. */
export function includedBy({ file, key, value }: ListedSetting): string | null {
  if (!value || !/^include(if\..+)?\.path$/s.test(key)) return null;
  return resolve(dirname(file ?? "/"), value.replace(/^~(?=\/)/, homedir()));
}

/** Reads what `git config --list -z --show-scope --show-origin` prints. */
export function parseListing(output: string): ListedSetting[] {
  return [...output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", origin = "", key = "", value = null]) => ({
      scope,
      file: origin.startsWith("file:") ? resolve(origin.slice("file:".length)) : null,
      key,
      value,
    }),
  );
}

/** The text of a configuration file. */
export function formatSettings(settings: readonly Setting[]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const entries = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
    const heading = subsection === undefined ? section : `${section} ${quote(subsection)}`;
    return `[${heading}]\n${name}${value === null ? "" : ` = ${quote(value)}`}\n`;
  });
  return entries.join("");
}
