// The part of an issue that its page shows. Whoever labelled it, or gave its address, vouched for no more than that.
// The Markdown is rendered and the HTML is read back, so whatever a browser would not show is left behind: comments,
// attributes, link targets and titles, the text of images and diagrams, unused definitions and the surplus cells of tables.
import { runInNewContext } from "node:vm";
import { Marked, type TokenizerAndRendererExtension } from "marked";
import { type DefaultTreeAdapterTypes, parseFragment } from "parse5";
import { fenced } from "../platform/text.ts";
import { withoutInvisible } from "./markdown.ts";

type Node = DefaultTreeAdapterTypes.ChildNode;

const PARSE_TIMEOUT_MS = 10_000;
/** GitHub removes these with their content, or a browser does not draw it. */
const UNSEEN = /^(noscript|svg|math|video|audio|object|rp)$/;
/** GitHub shows these tags as text, so what follows one is still read as HTML and a comment there is still hidden. */
const ESCAPED_TAG = /<(?=\/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)[\s/>])/gi;
/** The page shows a picture in place of such a block, whose source can hold any comment. */
const DIAGRAM = /^(language-)?(mermaid|geojson|topojson|stl)$/i;
const BLOCK = /^(p|div|ul|ol|dl|dt|dd|table|details|summary|section|hr)$/;
const FOOTNOTE = /^ {0,3}\[\^([^\]\s]+)\]:(.*(?:\n(?! {0,3}\[\^).+|\n+ {4}.*)*)/;

/** Null for a text that is nested so deeply, or is so hard to parse, that it would stop the process that reads it. */
export function visibleText(markdown: string): string | null {
  const draw = (footnotes: Footnotes): string => textOf(parseFragment(render(markdown, footnotes)).childNodes);
  const read = (): string => {
    // GitHub shows a footnote only if the visible text refers to it.
    const bare = draw(() => false);
    return markdown.includes("[^") ? draw((name) => bare.includes(`[^${name}]`)) : bare;
  };
  return withinLimits(() => withoutInvisible(read()).trim());
}

function withinLimits(read: () => string): string | null {
  try {
    // Only a script can be given a time limit.
    return runInNewContext("read()", { read }, { timeout: PARSE_TIMEOUT_MS });
  } catch (error) {
    if (error instanceof RangeError || (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT")
      return null;
    throw error;
  }
}

/** A trusted person's words stay as typed. "Quote reply" copies the source of someone else's, with all that it hides. */
export function withVisibleQuotes(markdown: string): string {
  const read = (): string =>
    new Marked()
      .lexer(markdown)
      .map(({ type, raw }) =>
        type === "blockquote" ? (visibleText(raw) ?? "") + raw.slice(raw.trimEnd().length) : raw,
      )
      .join("");
  return withinLimits(read) ?? "(Its Markdown is too intricate to read.)";
}

type Footnotes = (name: string) => boolean;

function render(markdown: string, isShown: Footnotes): string {
  const footnote: TokenizerAndRendererExtension = {
    name: "footnote",
    level: "block",
    start: (source) => /\n {0,3}\[\^[^\]\s]+\]:/.exec(source)?.index,
    tokenizer(source) {
      const [raw, name, text = ""] = FOOTNOTE.exec(source) ?? [];
      return raw ? { type: "footnote", raw, name, tokens: this.lexer.inline(`[^${name}]: ${text.trim()}`) } : undefined;
    },
    renderer({ name, tokens = [] }) {
      return isShown(name) ? `<p>${this.parser.parseInline(tokens)}</p>` : "";
    },
  };
  // Emphasis hides nothing, so its marks stay as they were typed. They are often part of a name such as __init__.
  const tokenizer = { emStrong: () => undefined, del: () => undefined };
  const html = new Marked({ extensions: [footnote], tokenizer }).parse(markdown, { async: false });
  return html.replace(ESCAPED_TAG, "&lt;");
}

/** Markdown again, so that code, lists and quotations keep their shape. */
function textOf(nodes: readonly Node[], isCode = false): string {
  const parts: string[] = [];
  let [items, breaks] = [0, 0];
  for (const node of nodes) {
    if (node.nodeName === "li") items++;
    let part = partOf(node, isCode, node.parentNode?.nodeName === "ol" ? `${items}.` : "-");
    // A block follows one blank line, however many line breaks lay between the tags.
    if (!isCode && breaks > 0) part = part.replace(/^\n+/, breaks === 1 && part.startsWith("\n\n") ? "\n" : "");
    if (part) breaks = (part === "\n" ? breaks : 0) + (part.endsWith("\n\n") ? 2 : Number(part.endsWith("\n")));
    parts.push(part);
  }
  return parts.join("");
}

function partOf(node: Node, isCode: boolean, bullet: string): string {
  if (node.nodeName === "#text" && "value" in node) return node.value;
  if (!("tagName" in node) || UNSEEN.test(node.tagName)) return "";
  const tag = node.tagName;
  if (tag === "pre" && [node, ...node.childNodes].some(isDiagram)) return "\n\n(a diagram)\n\n";
  const inner = textOf(node.childNodes, isCode || tag === "pre");
  if (isCode) return inner;
  if (tag === "pre") return `\n\n${fenced(inner)}\n\n`;
  if (tag === "code") return inner.includes("`") ? `\`\` ${inner} \`\`` : `\`${inner}\``;
  if (tag === "del") return `~~${inner}~~`;
  if (tag === "img") return "(an image)";
  if (tag === "br") return "\n";
  if (tag === "input") return node.attrs.some(({ name }) => name === "checked") ? "[x]" : "[ ]";
  if (tag === "li") return `${bullet} ${inner.trim().replaceAll("\n", "\n  ")}\n`;
  if (tag === "blockquote") return `\n\n> ${inner.trim().replaceAll("\n", "\n> ")}\n\n`;
  if (tag === "tr") return `| ${inner.trim().replaceAll("\n", " ")}\n`;
  if (tag === "td" || tag === "th") return `${inner} |`;
  if (/^h[1-6]$/.test(tag)) return `\n\n${"#".repeat(Number(tag[1]))} ${inner}\n\n`;
  return BLOCK.test(tag) ? `\n\n${inner.trim()}\n\n` : inner;
}

function isDiagram(node: Node): boolean {
  return "attrs" in node && node.attrs.some(({ value }) => DIAGRAM.test(value));
}
