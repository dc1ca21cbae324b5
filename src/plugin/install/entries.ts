// The entries that both hosts' settings get, and how to know ours and those of oh-my-snow 0.4 among the user's.
import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { OmsError } from "../../platform/errors.ts";
import { readIfPresent } from "../../platform/files.ts";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import type { HookName, HostName, Obstacle } from "../hosts/host.ts";
import { type Fields, fieldsOf, listOf, textOf } from "../shapes.ts";
import type { Change } from "./changes.ts";
import { JsonFile } from "./json-file.ts";
import { say } from "./messages.ts";

export const SERVER_SCRIPT = "oh-my-snow.js";
export const HOOK_SCRIPT = "oh-my-snow-hook.cjs";
const EARLIER_HOOK = /[\\/](before-tool-call|after-tool-call|on-stop|on-user-message)\.mjs\b/;

/** Names this very Node: SQLite's module is built for it, and the host may run under another. */
export function hookCommand(host: HostName, hook: HookName): string {
  const quote = process.platform === "win32" ? (word: string): string => `"${word}"` : shellWord;
  return `${quote(process.execPath)} ${quote(packagePath("dist", HOOK_SCRIPT))} ${host} ${hook}`;
}

function isOurAction(rule: unknown, action: unknown): boolean {
  const command = textOf(fieldsOf(action).command);
  const labelled = textOf(fieldsOf(rule).description).startsWith("OMS:");
  return (
    command.includes(HOOK_SCRIPT) || (EARLIER_HOOK.test(command) && (labelled || /oh-my-snow|oms-state/.test(command)))
  );
}

export function hasOurHook(rules: readonly unknown[]): boolean {
  return rules.some((rule) => actionsOf(rule).some((action) => textOf(fieldsOf(action).command).includes(HOOK_SCRIPT)));
}

const actionsOf = (rule: unknown): unknown[] => listOf(fieldsOf(rule).hooks);

/** Null takes our rule out. An action that the user added to our rule stays, in a rule of its own. */
export function setHookRule(file: JsonFile, path: JSONPath, ours: Fields | null): void {
  const isOurs = (rule: unknown): boolean => actionsOf(rule).some((action) => isOurAction(rule, action));
  const theirs = file
    .list(path)
    .filter(isOurs)
    .map((rule) => ({ ...fieldsOf(rule), hooks: actionsOf(rule).filter((action) => !isOurAction(rule, action)) }))
    .filter((rule) => rule.hooks.length > 0);
  file.replaceEntries(path, isOurs, ours ? [...theirs, ours] : theirs);
}

function isOurServer(entry: unknown): boolean {
  const { command, args } = fieldsOf(entry);
  return [command, ...listOf(args)].some((word) => /oh-my-snow/.test(textOf(word)) || isEarlierCheckout(textOf(word)));
}

/** oh-my-snow 0.4, linked from a checkout of any name. */
function isEarlierCheckout(script: string): boolean {
  return script.endsWith("mcp-server.js") && existsSync(join(script, "..", "..", "hooks", "lib", "oms-state.mjs"));
}

const serverCommand = (host: HostName): { command: string; args: string[] } => ({
  command: process.execPath,
  args: [packagePath("dist", SERVER_SCRIPT), "mcp", "--host", host],
});

/** A project's own entry for the server outranks the user's, so it must be turned on and start this plugin. */
export function shadowedServer(file: JsonFile, at: JSONPath, host: HostName): Obstacle[] {
  const entry = file.fields(at).oms;
  if (!entry) return [];
  const { command, args, enabled } = fieldsOf(entry);
  const words = [command, ...listOf(args)].map(textOf);
  const starts = words.every((word) => !isAbsolute(word) || existsSync(word));
  const isSound = isOurServer(entry) && words.includes("mcp") && words.includes("claude") === (host === "claude");
  return isSound && starts && enabled !== false ? [] : [{ kind: "shadowedServer", path: file.path }];
}

export function serverChanges(path: string, host: HostName, extra: Fields, wanted: boolean): Change[] {
  const file = new JsonFile(path);
  const present = file.fields(["mcpServers"]).oms;
  if (present !== undefined && !isOurServer(present)) {
    if (wanted) throw new OmsError(say("serverTaken", { path }), say("serverTakenFix"));
    return [];
  }
  file.set(["mcpServers", "oms"], wanted ? { ...fieldsOf(present), ...serverCommand(host), ...extra } : undefined);
  return file.changes();
}

/** Reads the text alone, so that a settings file which no longer parses is still reported. */
export function mentionsPlugin(...paths: string[]): boolean {
  return paths.some((path) => [SERVER_SCRIPT, HOOK_SCRIPT].some((script) => readIfPresent(path)?.includes(script)));
}

/** Agent files in `folder` that take the place of one of the reviewers. */
export function reviewerOverrides(folder: string): Obstacle[] {
  const files = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const reviewer = /(^|[\\/]|^(id|name):\s*["']?)oms_(reviewer|critic|architect)(\.md|["']?\s*)$/m;
  return files
    .filter((file) => file.endsWith(".md"))
    .map((file) => join(folder, file))
    .filter((path) => reviewer.test(path) || reviewer.test(readIfPresent(path) ?? ""))
    .map((path) => ({ kind: "shadowedReviewer", path }));
}
