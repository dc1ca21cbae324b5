import { readFileSync } from "node:fs";
import type english from "../../../config/plugin/messages/en.json";
import { readIfPresent } from "../../platform/files.ts";
import { packagePath } from "../../platform/package.ts";
import { parseJson } from "../../platform/text.ts";
import { snowPath } from "../places.ts";
import { fieldsOf } from "../shapes.ts";

export const LANGUAGES = ["en", "zh", "zh-TW"] as const;
export type Language = (typeof LANGUAGES)[number];

let chosen: Language | undefined;

export function chooseLanguage(language: Language | undefined): void {
  chosen = language;
}

/** Snow's own setting, then the locale. */
function usualLanguage(): Language {
  const setting = fieldsOf(parseJson(readIfPresent(snowPath("language.json")) ?? "")).language;
  const locale = process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || "";
  const fromLocale = /^zh[-_](TW|HK|MO|Hant)/i.test(locale) ? "zh-TW" : /^zh/i.test(locale) ? "zh" : "en";
  return LANGUAGES.find((language) => language === setting) ?? fromLocale;
}

export function say(key: keyof typeof english, values: Record<string, string | number> = {}): string {
  const file = packagePath("config", "plugin", "messages", `${chosen ?? usualLanguage()}.json`);
  const message: string | string[] = JSON.parse(readFileSync(file, "utf8"))[key];
  return [message]
    .flat()
    .join("\n")
    .replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}
