// A data file outside the test folders may still hold a check's cases or its expected results.
import { posix } from "node:path";
import { isCode, isManifest } from "../../ecosystems/paths.ts";
import { minus } from "../../platform/lists.ts";
import type { Tree } from "../../workspace/tree.ts";

const DATA = /\.(json[cl5]?|ya?ml|toml|xml|[ct]sv|txt)$/i;

const wordsOf = (text = ""): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];
const linesOf = (text = ""): string[] => text.split("\n").flatMap((line) => line.trim().replace(/,$/, "") || []);

/** Whether `after` has every line of `before`, in the same order. */
function keepsLines(before?: string, after?: string): boolean {
  const [old, current] = [linesOf(before), linesOf(after)];
  return current.reduce((kept, line) => kept + Number(line === old[kept]), 0) === old.length;
}

/**
 * The data files among `changed` that lose or change a line, and that a test or a check's script names while no other
 * code does. Where the base fails, a new value may be the very fix, so only a file that is merely cut counts.
 */
export async function dataOfChecks(
  base: Tree,
  candidate: Tree,
  changed: readonly string[],
  isPartOfCheck: (path: string) => boolean,
  isBaseGreen: boolean,
): Promise<string[]> {
  const edited = changed.filter((path) => DATA.test(path) && base.files.has(path) && !isManifest(path));
  const [before, after] = [await base.texts(edited), await candidate.texts(edited)];
  const data = edited.filter((path) => {
    const [old, current] = [wordsOf(before.get(path)), wordsOf(after.get(path))];
    const isCut = current.length < old.length && minus(current, old).length === 0;
    return isBaseGreen ? !keepsLines(before.get(path), after.get(path)) : isCut;
  });
  if (data.length === 0) return [];
  const input = [...new Set(data.map((path) => posix.parse(path).name))].join("\n");
  const search = await base.git.attempt(["grep", "-lzIF", "-f", "-", base.commit], { input });
  // Git fails in silence when nothing matches. If the search itself failed, any of the files may be a check's.
  if (!search.ok && search.stderr) return data;
  const paths = search.stdout
    .toString()
    .split("\0")
    .map((hit) => hit.slice(base.commit.length + 1));
  const texts = [...(await base.texts(paths.filter((path) => isCode(path) || isPartOfCheck(path))))];
  return data.filter((path) => {
    // An import may leave the ending out.
    const spellings = [posix.basename(path), ...['"', "'"].map((quote) => `/${posix.parse(path).name}${quote}`)];
    const users = texts.filter(([, text]) => spellings.some((spelling) => text.includes(spelling)));
    return users.length > 0 && users.every(([user]) => isPartOfCheck(user));
  });
}
