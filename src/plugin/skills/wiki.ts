import { existsSync, readdirSync, readFileSync } from "node:fs";
import { z } from "zod";
import rules from "../../../config/plugin/skills.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { writeAtomic } from "../../platform/files.ts";
import { statePath } from "../places.ts";

const { maxLines, staleDays, maxPages, fields } = rules.wiki;
const DAY_MS = 86_400_000;

interface Page {
  slug: string;
  text: string;
  links: string[];
  field(name: string): string;
}

const slugOf = (name: string): string => name.trim().toLowerCase().replace(/\.md$/, "").replace(/\s+/g, "-");

function readPages(root: string): Page[] {
  const folder = statePath(root, "wiki");
  const files = (existsSync(folder) ? readdirSync(folder) : []).filter(
    (file) => /\.md$/.test(file) && !/^(index|log)\.md$/.test(file),
  );
  if (files.length > maxPages)
    throw new OmsError(`The wiki has more than ${maxPages} pages.`, "Merge or archive some.");
  return files.sort().map((file) => {
    const text = readFileSync(statePath(root, "wiki", file), "utf8")
      .replace(/^\ufeff/, "")
      .replace(/\r\n?/g, "\n");
    const header = /^---\n(.*?)\n---/s.exec(text)?.[1] ?? "";
    // Brackets in code, such as a shell's `[[ -f x ]]`, are no link.
    const prose = text.replace(/```.*?```|`[^`\n]*`/gs, "");
    return {
      slug: slugOf(file),
      text,
      links: [...prose.matchAll(/\[\[([^[\]|#\n]+)[^[\]\n]*\]\]/g)].map(([, name = ""]) => slugOf(name)),
      field: (name) =>
        (new RegExp(`^${name}:(.*(?:\\n\\s*- .*)*)`, "m").exec(header)?.[1] ?? "").trim().replace(/^["']|["']$/g, ""),
    };
  });
}

export function lintWiki(root: string, nowMs: number): object {
  const pages = readPages(root);
  const slugs = new Set(pages.map(({ slug }) => slug));
  const linked = new Set(pages.flatMap(({ slug, links }) => links.filter((link) => link !== slug)));
  const where = (test: (page: Page) => boolean): string[] => pages.filter(test).map(({ slug }) => slug);
  const updated = (page: Page): number =>
    /^\d{4}-\d\d-\d\d/.test(page.field("updated")) ? Date.parse(page.field("updated")) : Number.NaN;
  return {
    pages: pages.length,
    orphans: where(({ slug }) => pages.length > 1 && !linked.has(slug)),
    brokenLinks: pages.flatMap(({ slug, links }) =>
      links.filter((link) => !slugs.has(link) && !/^(index|log)$/.test(link)).map((to) => ({ from: slug, to })),
    ),
    oversized: where(({ text }) => text.trimEnd().split("\n").length > maxLines),
    stale: where((page) => nowMs - updated(page) > staleDays * DAY_MS),
    badFrontMatter: where((page) => fields.some((name) => !page.field(name)) || Number.isNaN(updated(page))),
  };
}

export function indexWiki(root: string): object {
  const pages = readPages(root);
  const categoryOf = (page: Page): string => page.field("category") || "uncategorised";
  const sections = [...new Set(pages.map(categoryOf))].sort().map((category) => {
    const lines = pages
      .filter((page) => categoryOf(page) === category)
      .map((page) => `- [[${page.slug}]]: ${page.field("title")}`);
    return `## ${category}\n\n${lines.join("\n")}\n`;
  });
  writeAtomic(statePath(root, "wiki", "index.md"), ["# Index\n", ...sections].join("\n"), 0o644);
  return { indexed: pages.length };
}

export const querySchema = z.object({ terms: z.array(z.string().trim().min(1)).min(1).max(50) });

export function queryWiki(root: string, { terms }: z.output<typeof querySchema>): object {
  const hits = (text: string): number => terms.filter((term) => text.toLowerCase().includes(term.toLowerCase())).length;
  return readPages(root)
    .map((page) => ({
      slug: page.slug,
      title: page.field("title"),
      score: 3 * hits(page.field("title")) + 2 * hits(page.field("tags")) + hits(page.text),
    }))
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score)
    .slice(0, 10);
}
