// Source files whose lines are not blamed on a change: what a generator wrote, and what holds only styling or wording.
import { anywhere, type Matcher } from "../../platform/glob.ts";

const HEADER_CHARS = 1000;
/** No person writes lines that are this long on average. */
const MINIFIED_LINE_CHARS = 500;
const GENERATED =
  /^\W*(.*\s)?(@generated\b|(auto-?|automatically |code |file (is|was) )generated\b|generated (by|from|with)\b.*(do not (edit|modify)|Django|protoc))/im;
const LEADING_COMMENTS = /^(\s*(\/\/.*|#.*|\/\*[\s\S]*?(\*\/|$)|"""[\s\S]*?("""|$)|<!--[\s\S]*?-->))*/;

const hasGeneratedName = anywhere([
  "*.{min.js,pb.go,pb.gw.go,gen.go,gen.ts,generated.*}",
  "*_pb2{,_grpc}.py",
  "{__generated__,dist}/**",
]);

export const isPresentation = anywhere([
  "*.{css,scss,sass,less,styl,po,pot,mo,ftl,ico,webp,avif,woff,woff2,ttf}",
  "*.stories.*",
  "{locale,locales,i18n,translations}/**/*.{json,yml,yaml}",
]);

/** A file that was there must have been generated before too, so that a change cannot hide its lines by adding a header. */
export function isGenerated(path: string, versions: readonly (string | undefined)[]): boolean {
  const texts = versions.filter((text) => text !== undefined);
  const hasHeader = (text: string): boolean =>
    GENERATED.test(text.slice(0, HEADER_CHARS).match(LEADING_COMMENTS)?.[0] ?? "");
  return (
    hasGeneratedName(path) ||
    (texts.length > 0 &&
      texts.every((text) => hasHeader(text) || text.length > MINIFIED_LINE_CHARS * (text.split("\n").length + 1)))
  );
}

/** The files that a `.gitattributes` marks as generated. */
export function markedAsGenerated(attributes = ""): Matcher {
  return anywhere(
    [...attributes.matchAll(/^([^#\s]\S*)[ \t](?:.*[ \t])?linguist-generated(?:=true)?(?!\S)/gm)].map(
      ([, glob = ""]) => glob,
    ),
  );
}
