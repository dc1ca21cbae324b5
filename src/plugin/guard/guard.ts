// The guard keeps an honest model in its stage. It is no sandbox: what holds against any edit is that every
// approval is bound to the tree that it saw.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { parseJson } from "../../platform/text.ts";
import type { HookEvent } from "../hooks/event.ts";
import { statePath } from "../places.ts";
import { fieldsOf, listOf, textOf } from "../shapes.ts";
import { judgeShell, type Objection, worst } from "./shell.ts";
import { Zones } from "./zones.ts";

export interface GuardView {
  stage: string;
  /** The project's own check commands, which any stage may run. */
  checks: string[];
  /** A command has changed files in a stage that allows none, so no more are taken on trust. */
  strayed?: boolean;
  updatedAt?: string;
  conversation?: string | null;
  /** The step that the session accepts next. */
  way?: string;
  /** The codes of the questions that are open. */
  codes?: string[];
}

const MAX_COMMAND_CHARS = 200_000;
const SENDING_APPROVAL = "a call that holds the user's approval";
const READING =
  /^(get|list|read|search|find|query|fetch|view|show|describe|resolve|status|screenshot|snapshot|navigate|think|sequentialthinking|docs)$/;
const WRITING =
  /^(write|edit|create|update|delete|remove|move|rename|replace|patch|apply|set|put|insert|save|run|exec|execute|commit|merge)$/;

/** Null when no session is active. */
export function readGuardView(root: string): GuardView | null {
  const path = statePath(root, "guard.json");
  if (!existsSync(path)) return null;
  const view = fieldsOf(parseJson(readOrNothing(path)));
  if (view.stage === "idle") return null;
  return {
    stage: textOf(view.stage) || "unreadable",
    checks: listOf(view.checks).map(textOf),
    strayed: view.strayed === true,
    updatedAt: textOf(view.updatedAt),
    way: textOf(view.way),
    codes: listOf(view.codes).map(textOf),
    conversation: textOf(view.conversation) || null,
  };
}

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

export function judgeTool(event: HookEvent, view: GuardView): Objection {
  const objection = judgeEffect(event, view);
  const { kind } = event.tool;
  // A timer, a second copy of the host or keys sent to its terminal would each deliver the text as the user's message.
  const maySend = kind === "schedule" || (kind !== "edit" && objection.level !== "reads");
  const text = maySend ? JSON.stringify(event.tool).toLowerCase() : "";
  const isApproval = text.includes("approve") && view.codes?.some((code) => text.includes(code));
  return isApproval ? { level: "sealed", cause: SENDING_APPROVAL } : objection;
}

function judgeEffect({ tool, root, cwd }: HookEvent, view: GuardView): Objection {
  switch (tool.kind) {
    case "harmless":
    case "schedule":
      return { level: "reads", cause: "" };
    case "team":
      return { level: "edits", cause: "spawning teammates or merging their work" };
    case "settings":
      return { level: "sealed", cause: "a command that changes the host's settings" };
    case "edit":
      return tool.paths.length > 0
        ? judgePaths(tool.paths, cwd, new Zones(root))
        : { level: "edits", cause: "an edit" };
    case "shell":
      return judgeCommand(tool.command, tool.cwd, new Zones(root), view);
    case "unknown": {
      const words = tool.name
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .toLowerCase()
        .split(/[^a-z]+/);
      if (words.some((word) => READING.test(word)) && !words.some((word) => WRITING.test(word)))
        return { level: "reads", cause: "" };
      const named = judgePaths(shortTexts(tool.input), cwd, new Zones(root));
      // A tool that does not name itself a writer may be given any text, such as a query.
      const level = words.some((word) => WRITING.test(word)) || tool.name === "" ? "edits" : "unknown";
      return named.level === "sealed" ? named : { level, cause: `the tool ${tool.name}, which may write` };
    }
  }
}

function judgeCommand(command: string, cwd: string, zones: Zones, view: GuardView): Objection {
  if (command.length > MAX_COMMAND_CHARS) {
    return { level: "sealed", cause: `a command of more than ${MAX_COMMAND_CHARS} characters, too long to check` };
  }
  const finding = judgeShell(command, cwd, zones, view.checks);
  return finding.level !== "sealed" && finding.level !== "reads" && view.checks.includes(command.trim())
    ? { ...finding, level: "checks" }
    : finding;
}

function judgePaths(paths: readonly string[], cwd: string, zones: Zones): Objection {
  const levels = { sealed: "sealed", notes: "reads", work: "edits", outside: "unknown" } as const;
  return worst(
    paths.map((path) => ({
      level: levels[zones.of(path.replace(/^~(?=[\\/])/, homedir()), cwd)],
      cause: `writing ${path}`,
    })),
  );
}

function shortTexts(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return value.length < 1000 ? [value] : [];
  return depth < 5 && typeof value === "object" && value
    ? Object.values(value).flatMap((inner) => shortTexts(inner, depth + 1))
    : [];
}

/** Why the call may not run, or null. */
export function refusalFor({ level, cause }: Objection, { stage, strayed, way }: GuardView): string | null {
  const what = cause.length > 300 ? `${cause.slice(0, 300)}…` : cause;
  if (cause === SENDING_APPROVAL)
    return `OMS blocked ${cause}. Only the user may send that, so give them the code in your reply.`;
  if (level === "sealed") {
    return `OMS blocked ${what}. During a session no tool may change OMS's state, its hooks or its reviewers. Use OMS's own tools for the state. Notes belong in .snow/oms-state/ under wiki, plans, specs or notes.`;
  }
  if (stage === "executing" || level === "reads" || level === "checks") return null;
  if ((level === "unknown" && !strayed) || (level === "commits" && stage === "done")) return null;
  const instead =
    level === "unknown"
      ? "OMS cannot tell what this one does, and an earlier command in this stage changed files. Read with the host's own tools, or with cat, grep and git."
      : "To look, use a form that only prints, such as --dry-run or --check, or send the output to a file under /tmp.";
  return `OMS blocked ${what}. The stage is ${stage}, where only reading, checks and notes are allowed. ${instead} ${way || "Call OMS's get-state tool, which says what comes next."}`;
}
