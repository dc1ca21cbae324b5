// The part of an issue that its page shows. Whoever labelled it, or gave its address, vouched for no more than that.
// The Markdown is rendered and the HTML is read back, so whatever a browser would not show is left behind: comments,
// attributes, link targets and titles, the text of images, unused definitions and the surplus cells of tables.
import { Marked, type TokenizerAndRendererExtension } from "marked";
import { type DefaultTreeAdapterTypes, parseFragment } from "parse5";
import { fenced } from "../platform/text.ts";
import { withoutInvisible } from "./markdown.ts";

type Node = DefaultTreeAdapterTypes.ChildNode;

/** GitHub removes these with their content, or a browser does not draw it. */
const UNSEEN = /^(script|style|iframe|noembed|noframes|noscript|svg|math|video|audio|object|rp|title)$/;
const BLOCK = /^(p|div|ul|ol|dl|dt|dd|table|details|summary|section|hr)$/;
const FOOTNOTE = /^ {0,3}\[\^([^\]\s]+)\]:(.*(?:\n(?! {0,3}\[\^).+|\n+ {4}.*)*)/;

export function visibleText(markdown: string): string {
  const draw = (footnotes: Footnotes): string => textOf(parseFragment(render(markdown, footnotes)).childNodes);
  let text: string;
  try {
    // GitHub shows a footnote only if the visible text refers to it.
    const bare = draw(() => false);
    text = markdown.includes("[^") ? draw((name) => bare.includes(`[^${name}]`)) : bare;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return "(The text is nested too deeply to be read.)";
  }
  return withoutInvisible(text).trim();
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
  const marked = new Marked({
    extensions: [footnote],
    // The marks of emphasis stay as they were typed, since they are often part of a name such as __init__.
    renderer: {
      strong({ raw, tokens }) {
        return raw.slice(0, 2) + this.parser.parseInline(tokens) + raw.slice(0, 2);
      },
      em({ raw, tokens }) {
        return raw.slice(0, 1) + this.parser.parseInline(tokens) + raw.slice(0, 1);
      },
    },
  });
  return marked.parse(markdown, { async: false });
}

/** Markdown again, so that code, lists and quotations keep their shape. */
function textOf(nodes: readonly Node[], isCode = false): string {
  let text = "";
  for (const node of nodes) {
    const part = partOf(node, isCode);
    // A block starts after one blank line, however many line breaks lay between the tags.
    if (!isCode && /^\n/.test(part) && text.endsWith("\n"))
      text += part.replace(/^\n+/, text.endsWith("\n\n") || !part.startsWith("\n\n") ? "" : "\n");
    else text += part;
  }
  return text;
}

function partOf(node: Node, isCode: boolean): string {
  if (node.nodeName === "#text" && "value" in node) return node.value;
  if (!("tagName" in node) || UNSEEN.test(node.tagName)) return "";
  const tag = node.tagName;
  const inner = textOf(node.childNodes, isCode || tag === "pre");
  if (isCode) return inner;
  if (tag === "pre") return `\n\n${fenced(inner)}\n\n`;
  if (tag === "code") return inner.includes("`") ? `\`\` ${inner} \`\`` : `\`${inner}\``;
  if (tag === "del") return `~~${inner}~~`;
  if (tag === "img") return "(an image)";
  if (tag === "br") return "\n";
  if (tag === "input") return node.attrs.some(({ name }) => name === "checked") ? "[x]" : "[ ]";
  if (tag === "li") return `${bulletOf(node)} ${inner.trim().replaceAll("\n", "\n  ")}\n`;
  if (tag === "blockquote") return `\n\n> ${inner.trim().replaceAll("\n", "\n> ")}\n\n`;
  if (tag === "tr") return `| ${inner.trim().replaceAll("\n", " ")}\n`;
  if (tag === "td" || tag === "th") return `${inner} |`;
  if (/^h[1-6]$/.test(tag)) return `\n\n${"#".repeat(Number(tag[1]))} ${inner}\n\n`;
  return BLOCK.test(tag) ? `\n\n${inner.trim()}\n\n` : inner;
}

function bulletOf(item: DefaultTreeAdapterTypes.Element): string {
  const list = item.parentNode;
  if (list?.nodeName !== "ol") return "-";
  return `${list.childNodes.filter(({ nodeName }) => nodeName === "li").indexOf(item) + 1}.`;
}
