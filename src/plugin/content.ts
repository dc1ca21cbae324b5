// The prompts under skills/plugin have one source. `{{kind:name}}` becomes the host's own word for the thing.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { must } from "../platform/errors.ts";
import { packagePath } from "../platform/package.ts";
import type { Content, Host, Prompt } from "./hosts/host.ts";

const sourcePath = (...parts: string[]): string => packagePath("skills", "plugin", ...parts);
const readSource = (path: string): string => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

export function namesOf(kind: keyof Content): string[] {
  return readdirSync(sourcePath(kind))
    .map((file) => file.replace(/\.md$/, ""))
    .sort();
}

export function renderContent(host: Host): Content {
  const all = (kind: keyof Content): Prompt[] => namesOf(kind).map((name) => renderPrompt(host, kind, name));
  return { agents: all("agents"), skills: all("skills"), commands: all("commands") };
}

function renderPrompt(host: Host, kind: keyof Content, name: string): Prompt {
  const source = readSource(sourcePath(kind, `${name}.md`));
  // The fields are in a comment, because the formatter takes front matter for a heading.
  const [, header = "", body = ""] = must(/^<!--\n(.*?)\n-->\n(.*)$/s.exec(source), `header in ${name}.md`);
  const field = (key: string): string => new RegExp(`^${key}: (.*)$`, "m").exec(header)?.[1] ?? "";
  const tools = field("tools")
    .split(" ")
    .filter(Boolean)
    .flatMap((use) => (use === "prd" ? [host.omsTool(use)] : must(host.tools[use], `tool for ${use}`)));
  return { name, description: field("description"), hint: field("hint"), tools, body: expand(host, body.trim()) };
}

/** A message to the model in a running session. `values` go in last and once, so users' text is never expanded. */
export function guidance(host: Host, name: string, values: Record<string, string | number> = {}): string {
  return expand(host, readSource(sourcePath("guidance", `${name}.md`)).trim()).replace(/\{\{(\w+)\}\}/g, (_, key) =>
    String(must(values[key], `value ${key} for ${name}.md`)),
  );
}

function expand(host: Host, text: string): string {
  return text.replace(/\{\{(\w+):([\w-]+)\}\}/g, (placeholder, kind: string, name: string) => {
    if (kind === "tool") return `\`${host.omsTool(name)}\``;
    if (kind === "host") return `\`${must(host.tools[name]?.[0], `tool for ${name}`)}\``;
    if (kind === "agent") return host.agentCall(`oms_${name}`);
    if (kind === "skill") return `\`${host.tools.skill?.[0]}\` with skill \`${host.skillId(name)}\``;
    if (kind !== "include") throw new Error(`Unknown placeholder ${placeholder}`);
    const own = sourcePath("partials", host.name, `${name}.md`);
    return expand(host, readSource(existsSync(own) ? own : sourcePath("partials", `${name}.md`)).trim());
  });
}

/** Markdown under YAML front matter. JSON is YAML, which saves a second set of quoting rules. */
export function withFrontMatter(fields: Record<string, string>, body: string): string {
  const lines = Object.entries(fields).flatMap(([key, value]) => (value ? [`${key}: ${JSON.stringify(value)}`] : []));
  return `---\n${lines.join("\n")}\n---\n\n${body}\n`;
}
