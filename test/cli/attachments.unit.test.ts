import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { describeAttachment } from "../../src/campaign/attachments.ts";
import { readAttachments } from "../../src/conductor/attachments.ts";
import { mentionsIn } from "../../src/conductor/mentions.ts";
import { Evidence } from "../../src/journal/evidence.ts";
import { Git } from "../../src/workspace/git.ts";
import { setUp, useEnvironment } from "../github/setup.ts";
import { png, RED } from "../support/images.ts";
import { makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

async function attached(root, words) {
  const evidence = new Evidence([tempFolder()]);
  const scope = { repository: { root }, git: new Git(join(root, ".git")), evidence };
  const all = await readAttachments(scope, { words, images: [] }, root);
  return {
    lines: all.map(describeAttachment),
    texts: all.flatMap(({ digest }) => (digest ? evidence.read(digest) : [])),
  };
}

test.each([
  ["Do @docs/spec.md, then (@b.md#L3-9).", ["docs/spec.md", "b.md"]],
  ["See @\"my spec.md\" and '/tmp/a b.png' and /tmp/c\\ d.png", ["my spec.md", "/tmp/a b.png", "/tmp/c d.png"]],
  ["Like ~/a.md, ../b.md or `/tmp/c.md`", ["~/a.md", "../b.md", "/tmp/c.md"]],
  ["Fix [it](https://example.com/a/b/issues/1).", ["https://example.com/a/b/issues/1"]],
  ["Mail a@example.com about src/a.js and/or 1/2", []],
  ["Not in code:\n```\n@a.md /tmp/b.md\n```\n@c.md @c.md", ["c.md"]],
])("%j names %j", (words, names) => {
  expect(mentionsIn(words).map(({ name }) => name)).toEqual(names);
});

test("what is named is kept, what cannot be read is said, and what is only talked about is left alone", async () => {
  useEnvironment();
  const root = makeRepo({ "docs/a.md": "\ufeffOne\r\nTwo\r\n", "large.md": "x".repeat(250_001), "a.pdf": "%PDF-1.4" });
  const token = `ghp_${"aB3".repeat(12)}`;
  writeFiles(process.env.HOME, {
    "a.png": png(RED),
    ".netrc": "private",
    "wide.txt": Buffer.from("\ufeffWide", "utf16le"),
  });
  writeFiles(root, { "key.txt": `token = ${token}` });
  symlinkSync(join(process.env.HOME, ".netrc"), join(root, "link.md"));
  execaSync("mkfifo", [join(root, "pipe.txt")]);

  const good = await attached(root, "@docs/a.md ~/wide.txt @~/.netrc ~/a.png, with @param on /api/users.json");
  expect(good.texts.slice(0, 3)).toEqual(["One\nTwo\n", "Wide", "private"]);
  expect(good.lines.slice(3)).toEqual(["Attached: ~/a.png (image, 1 kB)"]);

  const bad = {
    "@docs/b.md": "no such file",
    "~/b.png": "no such file",
    "@docs": "folder",
    "@large.md": "too large",
    "@a.pdf": "neither Unicode text",
    "@key.txt": "Line 1 seems to hold a secret",
    "@link.md": "leads out of the repository",
    "@pipe.txt": "no ordinary file",
    "~/.netrc": "only with @",
    "https://example.com/spec": "no other web page",
    "@docs/a.md": "can attach 10 things",
    "[Image #2]": "No image came",
  };
  const { lines, texts } = await attached(root, Object.keys(bad).join(" "));
  expect(lines).toEqual(Object.values(bad).map((text) => expect.stringContaining(text)));
  expect(texts).toEqual([]);
});

test("an issue comes with its comments, and a host that is no remote is asked nothing", async () => {
  const { hub, checkout } = await setUp();
  const number = hub.addIssue({ title: "It subtracts", body: "1 + 2 gives -1." });
  hub.comment(number, "Also for 0.");
  const address = (issue) => `${hub.cloneUrl.replace(/\.git$/, "")}/issues/${issue}`;
  const { lines, texts } = await attached(checkout, `Fix ${address(number)}#top and ${address(99)}.`);
  expect(texts).toEqual([expect.stringMatching(/^# It subtracts[\s\S]*gives -1[\s\S]*Also for 0/)]);
  expect(lines[1]).toContain("no such issue");

  const asked = hub.requests.length;
  expect((await attached(makeRepo({}), address(number))).lines).toEqual([expect.stringContaining("Not attached")]);
  expect(hub.requests).toHaveLength(asked);
});
