import { homedir } from "node:os";
import { join } from "node:path";
import { omsHome } from "../platform/package.ts";

/** The folders of the state folder that belong to the skills. Any stage may write them, and uninstall keeps them. */
export const NOTE_FOLDERS = ["wiki", "plans", "specs", "notes"] as const;

export const STOPPING_FILE = "stopping";

/** Both hosts use Snow's folder, so that a session can move between them. */
export function statePath(root: string, ...parts: string[]): string {
  return join(root, ".snow", "oms-state", ...parts);
}

/** Snapshots and checkouts stay out of the project, where its test runner would collect them. */
export function privatePath(...parts: string[]): string {
  return join(omsHome(), "plugin", ...parts);
}

export function snowPath(...parts: string[]): string {
  return join(homedir(), ".snow", ...parts);
}

export function claudePath(...parts: string[]): string {
  return join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), ...parts);
}
