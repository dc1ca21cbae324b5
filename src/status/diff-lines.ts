// Where each line of a unified diff stands in its file.

export interface DiffLine {
  text: string;
  kind: "file" | "header" | "added" | "removed" | "same";
  path: string;
  /** In the new file, or for a removed line in the old one. Null for a line that is in neither. */
  number: number | null;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };
/** The lines of a file's header that name it. The last one gives its newest name. */
const NAME = /^(?:diff --git "?a\/.* "?b\/|rename to "?|--- "?a\/|\+\+\+ "?b\/)(.*?)"?\t?$/;

export function readDiff(diff: string): DiffLine[] {
  let [file, before, after, isHeader] = [{ path: "" }, 0, 0, true];
  const lines = diff.split("\n").map((text) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    const isFile = text.startsWith("diff ");
    if (isFile) [file, isHeader] = [{ path: "" }, true];
    if (hunk) [before, after, isHeader] = [Number(hunk[1]) - 1, Number(hunk[2]) - 1, false];
    if (isHeader) file.path = NAME.exec(text)?.[1] ?? file.path;
    const kind = isFile ? "file" : (!isHeader && KINDS[text.charAt(0)]) || "header";
    if (kind === "removed" || kind === "same") before++;
    if (kind === "added" || kind === "same") after++;
    const number = kind === "removed" ? before : kind === "added" || kind === "same" ? after : null;
    return { text, kind, number, file };
  });
  return lines.map(({ file: { path }, ...line }) => ({ ...line, path }));
}
