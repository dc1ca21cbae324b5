// Parses a Vue or Svelte component into one tree with true offsets: its scripts as they are, and its markup as the nodes of JSX.
// An HTML parser cannot do it, since it knows neither `<Price />` nor `{count > 1}`.
import { parse, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";

const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const STRING_OR_BRACE = /(["'`])(?:\\.|(?!\1)[^\\])*\1|[{}]/gs;
/** The code in a Svelte block or a Vue directive, after the group that leads up to it. */
const CODE: [type: string, pattern: RegExp][] = [
  ["markup_condition", /^(\{(?:#|:else\s+)if\s+)(.*)\}$/s],
  ["markup_loop", /^(\{#each\s+)(.*?)(?:\s+as\s.*)?\}$/s],
  ["jsx_expression", /^(\{@(?:html|render)\s+)(.*)\}$/s],
  ["markup_value", /^(\{(?:#key|#await|@const\s+[^=]*=)\s*)(.*?)(?:\s+(?:then|catch)\b.*)?\}$/s],
  ["markup_condition", /^(v-(?:else-)?if\s*=\s*["'])(.*).$/s],
  ["markup_loop", /^(v-for\s*=.*?\s(?:in|of)\s+)(.*).$/s],
];

export async function parseComponent(path: string, text: string): Promise<SyntaxNode | null> {
  return /\.(vue|svelte)$/.test(path) ? new Component(text, path.endsWith(".vue")).read() : null;
}

class Component {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly isVue: boolean,
  ) {}

  async read(): Promise<SyntaxNode> {
    const children = await this.content();
    // A closing tag that closes nothing ends the content early.
    if (this.at < this.text.length) children.push(this.node("ERROR", this.at, [], this.text.length));
    return this.node("component", 0, children, this.text.length);
  }

  private node(type: string, start: number, children: SyntaxNode[] = [], end = this.at): SyntaxNode {
    return { type, field: null, start, end, text: this.text.slice(start, end), children };
  }

  /** Moves past what a sticky pattern matches here. */
  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private async content(): Promise<SyntaxNode[]> {
    const nodes: SyntaxNode[] = [];
    while (this.at < this.text.length && !this.text.startsWith("</", this.at)) {
      const start = this.at;
      if (this.take(/<!--.*?-->/sy)) nodes.push(this.node("comment", start));
      else if (this.take(/<(?=[a-z])/iy)) nodes.push(await this.element(start));
      else if (this.text.startsWith(this.isVue ? "{{" : "{", start)) nodes.push(await this.braces());
      else if (this.take(/.[^<{]*/sy)) nodes.push(this.node("jsx_text", start));
    }
    return nodes;
  }

  private async element(start: number): Promise<SyntaxNode> {
    const name = this.take(/[^\s/>]+/y) ?? "";
    const parts: SyntaxNode[] = [{ ...this.node("identifier", start + 1), field: "name" }];
    for (this.take(/\s*/y); this.at < this.text.length && !this.take(/\/?>/y); this.take(/\s*/y))
      parts.push({ ...(await this.attribute()), field: "attribute" });
    const tag = { ...this.node("jsx_opening_element", start, parts), field: "open_tag" };
    if (tag.text.endsWith("/>") || VOID.test(name)) return { ...tag, type: "jsx_self_closing_element", field: null };
    if (/^(script|style|i18n)$/.test(name)) {
      const code = this.take(new RegExp(`.*?(?=</${name}|$)`, "sy")) ?? "";
      this.take(/[^>]*>/y);
      const grammar = /lang=.[jt]sx/.test(tag.text) ? "tsx" : "typescript";
      const script = name === "script" ? await parse(grammar, code) : null;
      if (script) return shifted(script, tag.end);
      return this.node(name === "script" ? "ERROR" : "comment", start);
    }
    // A template in Pug or the like is not understood, and must not pass for plain text.
    const isForeign = name === "template" && /\slang=.(?!html)/.test(tag.text);
    const content = await this.content();
    const end = this.at;
    const closing = this.take(new RegExp(`</${name.replace(/\W/g, "\\$&")}\\s*>`, "y"));
    if (isForeign) return this.node("ERROR", start);
    return this.node("jsx_element", start, [
      tag,
      ...content,
      ...(closing ? [this.node("jsx_closing_element", end)] : []),
    ]);
  }

  private async attribute(): Promise<SyntaxNode> {
    const start = this.at;
    if (!this.isVue && this.text[start] === "{") return this.braces();
    const name = this.take(/.[^\s=/>]*/sy) ?? "";
    const parts = [this.node("property_identifier", start)];
    if (this.take(/\s*=\s*/y)) {
      const from = this.at;
      if (!this.isVue && this.text[from] === "{") parts.push(await this.braces());
      else {
        this.take(/"[^"]*"|'[^']*'|[^\s>]*/y);
        const directive = await this.known(start);
        if (directive) return directive;
        const isCode = this.isVue && /^(:|@|v-(?!slot))/.test(name);
        const code = isCode ? await this.expression(from + 1, this.at - 1) : [];
        parts.push(this.node(isCode ? "jsx_expression" : "string", from, code));
      }
    }
    return this.node("jsx_attribute", start, parts);
  }

  private async braces(): Promise<SyntaxNode> {
    const start = this.at;
    let depth = 0;
    STRING_OR_BRACE.lastIndex = start;
    do {
      const [found] = STRING_OR_BRACE.exec(this.text) ?? [];
      this.at = found ? STRING_OR_BRACE.lastIndex : this.text.length;
      if (!found) return this.node("ERROR", start);
      depth += found === "{" ? 1 : found === "}" ? -1 : 0;
    } while (depth > 0);
    const known = await this.known(start);
    if (known) return known;
    // `{:else}` and `{/if}` are brackets.
    if (/[#:/]/.test(this.text[start + 1] ?? "")) return this.node("jsx_closing_element", start);
    const width = this.isVue ? 2 : 1;
    return this.node("jsx_expression", start, await this.expression(start + width, this.at - width));
  }

  private async known(start: number): Promise<SyntaxNode | undefined> {
    for (const [type, pattern] of CODE) {
      const [, lead, code] = this.text.slice(start, this.at).match(pattern) ?? [];
      if (lead === undefined || code === undefined) continue;
      const from = start + lead.length;
      return this.node(type, start, await this.expression(from, from + code.length));
    }
    return undefined;
  }

  /** What is not one expression, such as a handler with two statements, stays a single token. */
  private async expression(start: number, end: number): Promise<SyntaxNode[]> {
    const [statement, ...others] = partsOf(
      (await parse("typescript", `(${this.text.slice(start, end)})`)) ?? undefined,
    );
    const [group] = partsOf(statement);
    const parts = others.length === 0 && group?.type === "parenthesized_expression" ? partsOf(group) : [];
    const [only] = parts;
    const isWhole = only && parts.length === 1 && only.type !== "ERROR";
    return [isWhole ? { ...shifted(only, start - 1), field: null } : this.node("markup_code", start, [], end)];
  }
}

function shifted(node: SyntaxNode, by: number): SyntaxNode {
  const children = node.children.map((child) => shifted(child, by));
  return { ...node, start: node.start + by, end: node.end + by, children };
}
