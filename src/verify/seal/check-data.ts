// A data file outside the test folders may still hold a check's cases or its expected results.
import { posix } from "node:path";
import { isCode, isManifest } from "../../ecosystems/paths.ts";
import type { Tree } from "../../workspace/tree.ts";

const DATA = /\.(json[cl5]?|ya?ml|toml|xml|[ct]sv|txt)$/i;

/** Those of `changed` that are data on the base, and that a test or a check's script names while no other code does. */
export async function dataOfChecks(
  base: Tree,
  changed: readonly string[],
  isPartOfCheck: (path: string) => boolean,
): Promise<string[]> {
  const data = changed.filter((path) => DATA.test(path) && base.files.has(path) && !isManifest(path));
  if (data.length === 0) return [];
  const input = [...new Set(data.map((path) => posix.parse(path).name))].join("\n");
  const hits = await base.git.optional(["grep", "-lzIF", "-f", "-", base.commit], { input });
  const paths = hits?.split("\0").map((hit) => hit.slice(base.commit.length + 1)) ?? [];
  const texts = [...(await base.texts(paths.filter((path) => isCode(path) || isPartOfCheck(path))))];
  return data.filter((path) => {
    // An import may leave the ending out.
    const spellings = [posix.basename(path), ...['"', "'"].map((quote) => `/${posix.parse(path).name}${quote}`)];
    const users = texts.filter(([, text]) => spellings.some((spelling) => text.includes(spelling)));
    return users.length > 0 && users.every(([user]) => isPartOfCheck(user));
  });
}
