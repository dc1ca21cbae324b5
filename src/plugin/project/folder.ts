import { realpathSync } from "node:fs";
import { sha256 } from "../../platform/digest.ts";
import { privatePath } from "../places.ts";

/** The plugin's own folder for one project. */
export function projectFolder(root: string): string {
  return privatePath(sha256(realpathSync(root)).slice(0, 16));
}
