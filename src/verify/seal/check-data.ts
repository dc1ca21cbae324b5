// A data file outside the test folders may still hold a check's cases or its expected results.
import { posix } from "node:path";
import { isCode, isDocumentation, isManifest } from "../../ecosystems/paths.ts";
import { minus } from "../../platform/lists.ts";
import type { Tree } from "../../workspace/tree.ts";

const DATA = /\.(json[cl5]?|ya?ml|toml|xml|[ct]sv|txt)$/i;

const wordsOf = (text = ""): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * The data files among `changed` that lose content, and that a test or a check's script names while no other code does.
 * A change that only corrects values in such files is passed over, because they are then what the check examines.
 */
export async function dataOfChecks(
  base: Tree,
  candidate: Tree,
  changed: readonly string[],
  isPartOfCheck: (path: string) => boolean,
): Promise<string[]> {
  const edited = changed.filter((path) => DATA.test(path) && base.files.has(path) && !isManifest(path));
  const [before, after] = [await base.texts(edited), await candidate.texts(edited)];
  const isDataAlone = changed.every((path) => DATA.test(path) || isDocumentation(path));
  const data = edited.filter((path) => {
    const [old, current] = [wordsOf(before.get(path)), wordsOf(after.get(path))];
    return minus(old, current).length > 0 && !(isDataAlone && minus(current, old).length > 0);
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
