import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor } from "../../src/platform/watch.ts";
import { withLayout } from "../../src/workspace/layouts.ts";

const layoutOf = (text) => ({ inner: { folder: { config: { text }, data: { link: "/dev/null" } } } });
const lend = (text) => withLayout(layoutOf(text), async (folder) => folder);

test("a folder is lent again for the same content, never to two calls at once, and is removed in the end", async () => {
  const first = await lend("one");
  expect(await lend("one")).toBe(first);
  expect(await lend("two")).not.toBe(first);
  expect(new Set(await Promise.all([lend("one"), lend("one")])).size).toBe(2);
  expect(await waitFor(() => !existsSync(first), { timeoutMs: 60_000, everyMs: 100 })).toBe(true);
});

test.each([
  ["a new file", (inner) => writeFileSync(join(inner, "hook"), "")],
  ["an edit", (inner) => writeFileSync(join(inner, "config"), "edited")],
  ["a file in a link's place", (inner) => [rmSync(join(inner, "data")), writeFileSync(join(inner, "data"), "")]],
  ["another link", (inner) => [rmSync(join(inner, "data")), symlinkSync("/", join(inner, "data"))]],
  ["its removal", (inner) => rmSync(join(inner, ".."), { recursive: true })],
])("the next call does not see %s", async (name, change) => {
  change(join(await lend(name), "inner"));
  const inner = join(await lend(name), "inner");
  expect(readdirSync(inner).sort()).toEqual(["config", "data"]);
  expect([readFileSync(join(inner, "config"), "utf8"), readlinkSync(join(inner, "data"))]).toEqual([name, "/dev/null"]);
});
