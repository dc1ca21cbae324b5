import type { Dialect } from "../../syntax/outline/code.ts";
import { leaf, type Outline } from "../../syntax/outline/outline.ts";
import { isComment, type SyntaxNode } from "../../syntax/parse.ts";

/** Two kinds of comment are code in Go: a file's build constraint, and the output that an example must print. */
export const dialect: Dialect = (node, outline) => {
  if (node.type === "source_file") {
    const constraints = node.children.filter((child) => isComment(child) && child.text.startsWith("//go:build"));
    return withComments(outline, constraints);
  }
  if (node.type === "function_declaration" && /^func Example/.test(node.text)) {
    const comments = commentsIn(node);
    const start = comments.findIndex(({ text }) => /^\/[/*]\s*(unordered )?output:/i.test(text));
    return withComments(outline, start < 0 ? [] : comments.slice(start));
  }
  return outline;
};

function withComments(outline: Outline, comments: SyntaxNode[]): Outline {
  return { label: "commented", children: [leaf(comments.map(({ text }) => text.trim()).join("\n")), outline] };
}

function commentsIn(node: SyntaxNode): SyntaxNode[] {
  return isComment(node) ? [node] : node.children.flatMap(commentsIn);
}
