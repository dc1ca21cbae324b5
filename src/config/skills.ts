import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Mustache from "mustache";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { omsHome, packagePath } from "../platform/package.ts";

const shippedFolder = (): string => packagePath("skills", "campaign");
const installed = (file: string): string => join(omsHome(), "skills", file);

/** Makes OMS's own files under ~/.oms/skills the ones that it ships. Any other file there is left alone. */
export function refreshSkills(): void {
  for (const file of readdirSync(shippedFolder())) {
    const text = readFileSync(join(shippedFolder(), file), "utf8");
    if (readIfPresent(installed(file)) !== text) writeAtomic(installed(file), text);
  }
}

/** A prompt with `view` filled in. Values go in as they are, and are never read as template. */
export function renderSkill(name: string, view: object = {}): string {
  return Mustache.render(templateOf(name), view, templateOf, { escape: String }).trim();
}

function templateOf(name: string): string {
  return readIfPresent(installed(`${name}.md`)) ?? readFileSync(join(shippedFolder(), `${name}.md`), "utf8");
}
