// OMS never changes the checkout, so the settings that it offers go in a file for the operator to copy.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { settingsFor } from "../campaign/checks/needs.ts";
import { stepSettings } from "../campaign/checks/state.ts";
import type { Campaign } from "../campaign/state.ts";
import type { Need, Plan } from "../campaign/verification.ts";
import { sha256 } from "../platform/digest.ts";
import { readUnicode, writeAtomic } from "../platform/files.ts";
import { SETTINGS_FILE } from "../verify/settings.ts";

/**
 * Saves the checkout's `.oms.json`, comments and all, with what the operator has agreed to and what is now offered.
 * Returns its path from `root`. It is named by its content, so an open question's file is never overwritten.
 */
export function offerSettings(root: string, campaign: Campaign, plan: Plan, needs: readonly Need[]): string {
  const { read, supplied } = campaign.corrections;
  const isAsRead =
    campaign.testCommand === null && JSON.stringify(stepSettings(plan)) === JSON.stringify(stepSettings(read));
  const settings = { ...(isAsRead ? {} : stepSettings(plan)), ...settingsFor(plan, [...supplied, ...needs]) };
  const own = join(root, SETTINGS_FILE);
  let text = (existsSync(own) && readUnicode(own).trim()) || "{}";
  for (const [key, value] of Object.entries(settings))
    text = applyEdits(text, modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  const path = `.oms/offered/${sha256(text).slice(0, 8)}.json`;
  writeAtomic(join(root, path), `${text}\n`, 0o644);
  return path;
}
