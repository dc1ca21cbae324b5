// What no reasonable test would pin, by the names that programs in every language give it.
import { childOf, type SyntaxNode } from "../syntax/parse.ts";
import { findAll, isString, partsOf } from "../syntax/walk.ts";

const LOGGER = /^[_#$]*(console|\w*logger|logging|[sk]?log|logrus|zap|tracing|winston)$/i;
const LEVEL =
  /^(log|trace|debug|verbose|info|notice|warn(ing)?|error|exception|critical|print|basicConfig|table|dir|group\w*|time\w*|with\w*)(f|ln|w|s|context)?$/i;
/** The log of a GitHub Action. Its warnings and errors are results, which tests do pin. */
const ACTION_LOG = /^core\.(info|debug|(start|end)Group)$/;
const WORDING =
  /(^|[_.-])(message|msg|description|help(_?text)?|hint|label|title|subtitle|placeholder|summary|tooltip|caption|verbose_name(_plural)?|alt|detail|usage|example|error|epilog)$/;
const TRANSLATION = /^([\w$.]+\.)?(\$?t|_|n?gettext(_lazy)?|formatMessage|translate)$/;
/** Calls whose text is read by a person: errors, warnings and notices. */
const TELLS =
  /(error|exception|warning|warn|errorf|errors\.(new|wrapf?)|toast(\.\w+)?|alert|confirm|messages\.\w+|invariant|panic|expect|context|\.(description|describe|summary|usage|addHelpText)|stderr\.write)$/i;
/** Calls that define a part of a command line, with its help as their second argument. */
const DEFINES_OPTION = /\.(option|requiredOption|argument|command)$/;

/** Whether `callee` is like `this.logger.info` or `log.Info().Msg`. `Math.log` and `log.push` are not. */
export function isLogging(callee: string): boolean {
  const names =
    callee
      .slice(0, 200)
      .match(/^[\w$#.?!\s]*(\(\)[\w$#.?!\s]*)*/)?.[0]
      .match(/[\w$#]+/g) ?? [];
  return (
    ACTION_LOG.test(callee) || names.some((name, index) => LOGGER.test(name) && LEVEL.test(names[index + 1] ?? ""))
  );
}

/** A log line that awaits something does work of its own. */
export const awaits = (node: SyntaxNode): boolean => findAll(node, ({ type }) => type === "await").length > 0;

/** Text with nothing computed in it but what is put into its gaps. */
function isText(node: SyntaxNode): boolean {
  if (isString(node) || node.type === "concatenated_string") return true;
  if (/^(parenthesized|jsx)_expression$/.test(node.type)) return partsOf(node).some(isText);
  const callee = childOf(node, "function");
  if (!callee) return node.children[1]?.text === "+" && partsOf(node).some(isText);
  return isTranslation(node) || (/\.(format|Sprintf)$/.test(callee.text) && /^(["']|fmt\.)/.test(callee.text));
}

export function isTranslation(node: SyntaxNode): boolean {
  if (node.type === "jsx_expression") return partsOf(node).some(isTranslation);
  const [key] = partsOf(childOf(node, "arguments"));
  const callee = childOf(node, "function")?.text ?? "";
  // Shapes and strings have a method `translate` too, whose argument is no fixed text.
  const isKey = !!key && (isString(key) || (/\.\w+$/.test(key.text) && !callee.endsWith(".translate")));
  return isKey && TRANSLATION.test(callee);
}

/** A code such as "not_found" is no wording, since programs compare it. */
export function isProse(node: SyntaxNode): boolean {
  const hasWords = ({ text }: SyntaxNode): boolean => /\S\s+\S|^\W+\p{Lu}\p{Ll}+\W+$/u.test(text);
  return isText(node) && (isTranslation(node) || findAll(node, (each) => isString(each) && hasWords(each)).length > 0);
}

/** Fixed text under a name such as `message`, `helpText` or `label`. */
export function isNamedWording(name: SyntaxNode | undefined, value: SyntaxNode | undefined): boolean {
  if (value && isTranslation(value)) return true;
  if (!name || !value || !WORDING.test(wordsOf(name.text))) return false;
  const isComputed = ({ type }: SyntaxNode): boolean => /substitution|interpolation|^binary/.test(type);
  return isProse(value) && findAll(value, isComputed).length === 0;
}

function wordsOf(name: string): string {
  return name
    .replace(/["']/g, "")
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase();
}

/** The text that is given to an error, a notice or a command's help. */
export function isMessage(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  if (!/^argument(s|_list)$/.test(ancestors.at(-1)?.type ?? "")) return false;
  const call = ancestors.at(-2);
  const callee = childOf(call, "function") ?? childOf(call, "constructor");
  const isRaised = /^(throw|raise)_statement$/.test(ancestors.at(-3)?.type ?? "");
  const name = callee?.text.slice(-40) ?? "";
  const isOwnError =
    /^super\b/.test(name) && ancestors.some(({ text }) => /^class [^\n]*(Error|Exception)\b/.test(text));
  const isHelp = DEFINES_OPTION.test(name) && /^\W+[-<[]|<\w/.test(partsOf(ancestors.at(-1))[0]?.text ?? "");
  return (
    (isRaised || isOwnError || TELLS.test(name) || (isHelp && partsOf(ancestors.at(-1))[1] === node)) && isProse(node)
  );
}
