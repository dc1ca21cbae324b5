// A file that is being edited must not end a campaign, so a session goes on with the settings that last made sense.
import { join } from "node:path";
import { OmsError } from "../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { type Config, loadConfig } from "./config.ts";

/** `mistake` is what is wrong with the file as it stands. The last good settings are kept in `folder`. */
export function sessionConfig(folder: string): { config: Config; mistake: string | null } {
  const file = join(folder, "last-good-config.json");
  const lastGood = readIfPresent(file);
  let config: Config;
  try {
    config = loadConfig();
  } catch (error) {
    if (!(error instanceof OmsError) || lastGood === null) throw error;
    return { config: JSON.parse(lastGood), mistake: error.problem };
  }
  try {
    if (JSON.stringify(config) !== lastGood) writeAtomic(file, JSON.stringify(config));
  } catch {
    // A full disk is reported by the journal, and is no reason to refuse good settings.
  }
  return { config, mistake: null };
}
