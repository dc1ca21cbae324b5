// ETags and watermarks outlast the session in files. They are a cache: losing one costs requests and nothing else.
import { join } from "node:path";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { parseJson } from "../platform/text.ts";
import type { Repository } from "../workspace/repository.ts";

export const cursorFile = ({ home }: Repository, name: string): string => join(home, `github-${name}.json`);

export async function withCursor<Result extends { cursor: unknown }>(
  file: string,
  poll: (cursor: unknown) => Promise<Result>,
): Promise<Result> {
  const before = readIfPresent(file) ?? "";
  const result = await poll(parseJson(before));
  const after = JSON.stringify(result.cursor);
  if (after !== before) writeAtomic(file, after);
  return result;
}
