const MASK = "[redacted]";
/** A shorter secret may also be part of an ordinary word, so it is masked only where it stands by itself. */
const DISTINCT_CHARS = 6;

const TOKENS: readonly RegExp[] = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_(?!config_|package_|lifecycle_)|pypi-|sk-|xox[abeprs]-)[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /\beyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]*/g,
];

/** The first group is the label, which stays so that the reader knows what was there. */
const LABELLED: readonly RegExp[] = [
  /(:\/\/)[^\s/"']{1,500}(?=@)/g,
  /(\b(?:Bearer|Basic) )[\w.~+/=-]{16,}/g,
  /((?:token|secret|password|passwd|api_?key|access_key|_auth)\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?)[^\s"'\\]{8,}/gi,
  /((?:secret|password|passwd)=["']?)[^\s"'\\[]+/gi,
];

/** An unquoted value that only source code has. Any other bare word may be a password. */
const CODE: readonly RegExp[] = [
  // A type or an empty value: `string;`
  /^&?(?:str|[sS]tring|number|bool|boolean|bytes|unknown|undefined|null|None)(?:\[\])?[?,;:)}>]*$/,
  // A call, an index or a generic type: `readToken()`, `os.environ[`, `Option<String>`
  /^[A-Za-z_][A-Za-z_.:?]*(?:[([]|(?:\([\w.]*[,)]|\[\w*\]|<[A-Za-z&]+[>,<])(?:\.[A-Za-z]+|\(\d*\)|[,;)>?!])*)$/,
  // A property or a variable that is named for what it holds: `config.token`, `accessToken,`
  /^(?:[A-Za-z_]+\??\.)+[A-Za-z_]*(?:token|secret|password|key)[!,;)]*$/i,
  /^(?:[A-Za-z]+(?:Token|Secret|Password|Key)|(?:[a-z]+_)*(?:token|secret|password|key))[,)][,;:)]*$/,
  // A reference to a variable: `${TOKEN}`
  /^\$\{[\w.]+\}[`,;)]*$/,
];
const MAX_CODE_CHARS = 200;

function maskLabelled(text: string, pattern: RegExp): string {
  return text.replace(pattern, (match: string, label: string, at: number) => {
    const start = at + label.length;
    const [value = ""] = text.slice(start, start + MAX_CODE_CHARS).split(/[\s"'\\]/, 1);
    const isCode = /[:=]\s*$/.test(label) && value.length < MAX_CODE_CHARS && CODE.some((code) => code.test(value));
    return isCode ? match : label + MASK;
  });
}

const asWord = (text: string): RegExp =>
  new RegExp(`(?<![\\p{L}\\d])${text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\d])`, "gu");

/** A login in an address, or a labelled value in quotes, with nothing computed in it. */
const WRITTEN_OUT =
  /:\/\/[^\s/"'`:@]+:[^\s/"'`${%@]+@|(?:token|secret|password|passwd|api_?key|access_key)["']?\s*[:=]\s*["'][^\s"'${]{8,}["']/i;

/** For source code, in which a bare word after `token =` is a name and no secret. */
export const holdsCredential = (code: string): boolean =>
  [...TOKENS, WRITTEN_OUT].some((pattern) => code.search(pattern) >= 0);

/** Masks well-known credential shapes, and each of `known` wherever it stands. */
export function redact(text: string, known: readonly string[] = []): string {
  let result = text;
  for (const secret of known.filter(Boolean).sort((one, other) => other.length - one.length))
    result = result.replaceAll(secret.length >= DISTINCT_CHARS ? secret : asWord(secret), MASK);
  for (const pattern of TOKENS) result = result.replace(pattern, MASK);
  for (const pattern of LABELLED) result = maskLabelled(result, pattern);
  return result;
}
