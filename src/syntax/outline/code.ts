// What the grammars have in common. They mostly use the same names for the same things, so one set of lists serves all.
import { isComment, isError, type SyntaxNode } from "../parse.ts";
import { leaf, type Outline } from "./outline.ts";

/** A language's own rules. It gets the common outline of a node, and returns it, another, or null to leave it out. */
export type Dialect = (node: SyntaxNode, outline: Outline, parent: SyntaxNode | undefined) => Outline | null;

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const BLOCKS = words(`
  program module source_file translation_unit compilation_unit block statement_block statement_list compound_statement
  body_statement block_body do_group then class_body interface_body enum_body object_type declaration_list
  field_declaration_list enum_variant_list switch_body switch_block match_block var_spec_list const_declaration`);
const TABLES = words(`
  array object list tuple set dictionary hash array_expression literal_value array_initializer initializer_list
  element_value_array_initializer initializer_expression collection_expression array_creation_expression`);
const IMPORTS = words(`
  import_statement import_from_statement future_import_statement import_declaration use_declaration
  extern_crate_declaration using_directive namespace_use_declaration preproc_include`);
const PARENTHESES = words("parenthesized_expression parenthesized_type");
/** The tree already holds what these say. */
const PUNCTUATION = words(", ; ( ) empty_statement line_continuation");
const BRACKETS = words("[ ] { }");
const TEXT = /string|heredoc|regex|char(acter)?_literal|rune_literal/;
const RETURN = /^(return|goto)(_statement|_expression)?$/;
const BREAK = /^(break|continue|next)(_statement|_expression)?$/;
const FUNCTION = /function|method|lambda|closure|func_literal|async_block/;
const LOOP = /^(for|foreach|enhanced_for|while|do|loop|switch|select|\w+_switch)(_in)?(_statement|_expression)?$/;
/** A longer stretch that the parser skipped leaves too little known about the code around it. */
const MAX_ERROR_CHARS = 1000;

/** Null when the tree has more than small syntax errors. Those are kept as their exact text. */
export function codeOutline(root: SyntaxNode, dialect: Dialect = (_, outline) => outline): Outline | null {
  let isReadable = !isError(root);

  function outlineOf(node: SyntaxNode, parent?: SyntaxNode): Outline | null {
    const { type, text } = node;
    if (isError(node)) {
      isReadable &&= text.length <= MAX_ERROR_CHARS;
      return { ...leaf(`${type} ${text}`), affects: "all" };
    }
    if (IMPORTS.has(type) || isComment(node)) return null;
    const isOpen = BLOCKS.has(type) || TABLES.has(type);
    if (node.children.length === 0 && !isOpen) return dialect(node, leaf(`${type} ${text}`), parent);

    const children: Outline[] = [];
    let position = node.start;
    // Grammars hide some tokens, and the text of some strings, between the children that they show.
    const keepTextUpTo = (end: number): void => {
      const between = text.slice(position - node.start, end - node.start);
      const kept = TEXT.test(type) && type !== "concatenated_string" ? between : between.replace(/[\s;\\]+/g, "");
      if (kept) children.push(leaf(kept));
    };
    for (const child of node.children) {
      if (child.start > position) keepTextUpTo(child.start);
      position = child.end;
      if (type !== "token_tree" && (PUNCTUATION.has(child.type) || (isOpen && BRACKETS.has(child.type)))) continue;
      const outline = outlineOf(child, node);
      if (!outline) continue;
      outline.field = child.field;
      if (BLOCKS.has(type)) outline.affects ??= canLeave(child) || endsInError(child) ? "later" : undefined;
      children.push(outline);
    }
    keepTextUpTo(node.end);
    if (PARENTHESES.has(type) && children.length === 1) return children[0] ?? null;
    return dialect(node, { label: type, children, isOpen }, parent);
  }

  const outline = outlineOf(root);
  return isReadable ? outline : null;
}

/** A string's value, whichever quotes it needed escaped. */
export function stringLeaf(content: string): Outline {
  return leaf(
    `string ${content.replace(/\\(.)/gs, (whole, character) => ("'\"`".includes(character) ? character : whole))}`,
  );
}

/** Whether a statement can jump past the ones after it, without failing the test. */
function canLeave(node: SyntaxNode, inLoop = false): boolean {
  if (RETURN.test(node.type) || (!inLoop && BREAK.test(node.type))) return true;
  if (node.children.length === 0 || FUNCTION.test(node.type)) return false;
  const loops = inLoop || LOOP.test(node.type);
  return node.children.some((child) => canLeave(child, loops));
}

/** Such a statement may really run on into the next. */
function endsInError(node: SyntaxNode): boolean {
  const last = node.children.at(-1);
  return last ? isError(last) || endsInError(last) : false;
}
