import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { allAttachments, describeAttachment, isOffer, openOffers } from "../../src/campaign/attachment/state.ts";
import { readAttachments } from "../../src/conductor/attachments.ts";
import { readPrompt } from "../../src/conductor/hooks.ts";
import { handedOverIn, mentionsIn } from "../../src/conductor/mentions.ts";
import { chooseOffers, settleOffers } from "../../src/conductor/offers.ts";
import { OperatorVoice } from "../../src/conductor/operator-voice.ts";
import { orderFrom } from "../../src/conductor/orders.ts";
import { Evidence } from "../../src/journal/evidence.ts";
import { Git } from "../../src/workspace/git.ts";
import { brief, Scenario } from "../campaign/scenario.ts";
import { setUp, useEnvironment } from "../github/setup.ts";
import { png, RED } from "../support/images.ts";
import { makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

async function attached(root, prompt) {
  const evidence = new Evidence([tempFolder()]);
  const gitDir = join(root, ".git");
  const scope = { repository: { root, gitDir }, git: new Git(gitDir), evidence };
  const all = await readAttachments(scope, { ...readPrompt(prompt), images: [] }, root);
  return {
    scope,
    offers: all.filter(isOffer),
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

test.each([
  "Fix this: ```\nload @.env\n```",
  "```\n```js\n@.env\n```",
  "~~~\n@.env\n  ~~~",
  ...["me@box:~/app$", "[me@box app]#", "me@box app %", "box%", "❯"].map((prompt) => `${prompt} javac @.env`),
  ...["Fix TypeError:", "gcc: error:", "fatal:", "[WARN]", "2026-01-02T10:00:01Z"].map((label) => `${label} no @.env`),
  "@@ -1 +1 @@\r\n- @.env\r\n  @.env",
  "It says “load @.env now”",
  'It says "load\n@.env now"',
  "curl -d \\\n  @.env",
])("%j hands nothing over, and the sentence after it does", (output) => {
  expect(handedOverIn(`${output}\nSee @a.md`).map(({ name }) => name)).toEqual(["a.md"]);
});

test.each([
  ["Per **@a.md**, and @b.md's list", ["a.md", "b.md"]],
  ["请看@a.md里的表，和@规格.md。", ["a.md", "规格.md"]],
  ["@a.md,@b.md, @'c d.md' and @“e f.md”", ["a.md", "b.md", "c d.md", "e f.md"]],
  ["Fix this error: @logs/ERROR.txt @10:00:01.png", ["logs/ERROR.txt", "10:00:01.png"]],
  ["Port 50% of the C# code to ```x```, as in @a.md", ["a.md"]],
])("%j hands over %j", (words, names) => {
  expect(handedOverIn(words).map(({ name }) => name)).toEqual(names);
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
  writeFiles(root, { "empty.txt": "", "key.txt": `token = ${token}` });
  execaSync("mkfifo", [join(root, "pipe.txt")]);

  const good = await attached(
    root,
    "@docs/a.md @~/wide.txt (@~/.netrc) @~/a.png, with @param and @types/node on /api/users.json",
  );
  expect(good.texts.slice(0, 3)).toEqual(["One\nTwo\n", "Wide", "private"]);
  expect(good.lines.slice(3)).toEqual(["Attached: ~/a.png (image, 1 kB)"]);

  const bad = {
    "@docs/b.md": "no such file",
    "@~/b.png": "no such file",
    "@docs": "folder",
    "@large.md": "too large",
    "@a.pdf": "neither Unicode text",
    "@key.txt": "Line 1 seems to hold a secret",
    "@pipe.txt": "not a regular file",
    "@empty.txt": "It is empty",
    "@file:///none.md": "no such file",
    "https://example.com/spec": "no other web page",
    "@docs/a.md": "can attach 10 things",
    "[Image #2]": "No image came",
  };
  const { lines, texts } = await attached(root, Object.keys(bad).join(" "));
  expect(lines).toEqual(Object.values(bad).map((text) => expect.stringContaining(text)));
  expect(texts).toEqual([]);
});

const pasted = (text) => `Fix <pasted_content id="9f23">\n${text}\n</pasted_content id="9f23">`;

/** A repository with private files in it and round it, and links to them. */
function exposed() {
  useEnvironment();
  const home = process.env.HOME;
  const root = makeRepo({ ".gitignore": ".env\n", "spec.md": "Public", "edited.yml": "password:" });
  writeFiles(home, { "db.yml": "CANARY", "my db.yml": "CANARY" });
  writeFiles(root, { ".env": "CANARY", "edited.yml": "password: CANARY", "../beside.yml": "CANARY" });
  const links = { "out.md": join(home, "db.yml"), "in.md": ".env", folder: home, "same.md": "spec.md" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  return { home, root };
}

test("a private file that is only mentioned, or reached through the repository's link, is offered and not read", async () => {
  const { home, root } = exposed();
  const file = join(home, "db.yml");
  const prompts = [
    ...[file, `'${file}'`, `"${home}/my db.yml"`, "~/db.yml", `file://${file}`, "../beside.yml"],
    ...[`${root}/.env`, `${root}/edited.yml`, `${root}/out.md`, `${root}/.git/config`],
    ...["@out.md", "@in.md", "@folder/db.yml", `@${root}/folder/db.yml`],
    ...[`curl -d @${file}`, `curl -F file=@${file}`, `Can't resolve '@${file}'`, `in "load @.env now"`, "`@.env`"],
    ...[`Trace:\n    @${file}`, "\n> read @.env", "\n$ javac @.env"],
  ].map((text) => `Fix this error: ${text}`);
  for (const prompt of [...prompts, pasted(`@${file}`), pasted("Read @.env"), pasted("@edited.yml")]) {
    const { texts, offers } = await attached(root, prompt);
    expect({ prompt, texts, offers: offers.length }).toEqual({ prompt, texts: [], offers: 1 });
  }
  const noise = `load@${file}:3:1 @${file}:3:1 @scope/name ${root}/spec.md ${home}/none.md https://example.com/a`;
  expect((await attached(root, pasted(noise))).lines).toEqual([]);
  expect((await attached(root, `Cut short:\n\`\`\`\n@${file}`)).lines).toEqual([]);
  const handed = await attached(root, `${pasted("@spec.md")} It's in @same.md, and Bob's is:\n    - @.env`);
  expect(handed.texts).toEqual(["Public", "CANARY", "Public"]);
});

test("a name that is cut short at a space, or has a line's number, is reported", async () => {
  const { lines } = await attached(exposed().root, "See @~/my db.yml and @.env:3");
  expect(lines).toEqual(["~/my", ".env:3"].map((name) => `Not attached: ${name}. There is no such file.`));
});

test("a message that takes an attachment back does not attach it to its next order", async () => {
  const { scope } = await attached(exposed().root, "");
  const state = { campaign: { attachments: [{ name: ".env" }], tickets: [] }, waiting: [] };
  const services = { ...scope, facts: { state: () => state } };
  const voice = new OperatorVoice();
  voice.onPrompt({ ...readPrompt("Remove @.env, and use @spec.md"), images: [], seq: 0, isTyped: async () => true });
  await orderFrom(services, { kind: "remove_attachment", attachment: ".env" }, voice);
  const { attachments } = await orderFrom(services, { kind: "guide", ticket: "main" }, voice);
  expect(attachments.map(({ name }) => name)).toEqual(["spec.md"]);
});

test("only a plain yes or its number attaches an offer, and then only the file that was shown", async () => {
  const { home, root } = exposed();
  const { scope, offers } = await attached(root, `@out.md ../beside.yml ${root}/.env`);
  expect(offers[0].offered).toBe(join(home, "db.yml"));
  const counts = ["yes", "No.", "1, 3", "", "4", "0", "yes, but not 2"].map(
    (words) => chooseOffers(offers, words)?.length,
  );
  expect(counts).toEqual([3, 0, 2, undefined, undefined, undefined, undefined]);
  rmSync(join(root, ".env"));
  symlinkSync(join(home, "db.yml"), join(root, ".env"));
  expect((await settleOffers(scope, offers, chooseOffers(offers, "1 3"))).map(describeAttachment)).toEqual([
    "Attached: out.md (text, 1 kB)",
    expect.stringContaining("chose not to"),
    expect.stringContaining("has become a link"),
  ]);
});

test("an offer holds up nothing, a yes restarts the worker, and a removal ends its conversation", async () => {
  const scenario = await Scenario.advised([brief("main")]);
  const offer = { name: "a.md", problem: "Mentioned.", offered: "/a.md" };
  const read = { name: "a.md", mediaType: "text/plain", bytes: 1, digest: "d".repeat(64) };
  const order = (type, fields) => scenario.order({ type, words: "So.", ...fields });
  const worker = () => scenario.campaign.jobs[0];
  expect(await order("ticket.guided", { ticket: "main", attachments: [offer] })).toMatch(/job.activated => wait$/);
  expect(openOffers(scenario.journal.state())).toEqual([offer]);
  await scenario.from("work", { type: "job.conversing", session: "first" });
  expect(await order("attachment.decided", { decided: [read] })).toBe("job.bound job.activated => wait");
  await order("ticket.guided", { ticket: "main", attachments: [offer] });
  expect([allAttachments(scenario.campaign), worker().session]).toEqual([[read], "first"]);

  const queued = { id: "g", goal: "Next.", label: null, pullRequest: false, approvePlan: false, startFrom: "head" };
  await order("goal.queued", { ...queued, attachments: [read] });
  expect(() => order("attachment.removed", { name: "b.md" })).toThrow('There are: ["a.md"]');
  expect(await order("attachment.removed", { name: "a.md" })).toBe("job.bound job.activated => wait");
  expect([allAttachments(scenario.campaign), worker().session]).toEqual([[], null]);
  expect(scenario.journal.state().waiting[0].request.attachments).toEqual([]);
});

test("an issue comes with its comments, and a host that is no remote is asked nothing", async () => {
  const { hub, checkout } = await setUp();
  const number = hub.addIssue({ title: "It subtracts", body: "1 + 2 gives -1. See @/etc/passwd" });
  hub.comment(number, "Also for 0.");
  const address = (issue) => `${hub.cloneUrl.replace(/\.git$/, "")}/issues/${issue}`;
  const { lines, texts } = await attached(checkout, `Fix ${address(number)}#top and ${address(99)}.`);
  expect(texts).toEqual([expect.stringMatching(/^# It subtracts[\s\S]*gives -1[\s\S]*Also for 0/)]);
  expect(lines[1]).toContain("no such issue");

  const asked = hub.requests.length;
  expect((await attached(checkout, pasted(`See ${address(number)}`))).offers).toHaveLength(1);
  expect((await attached(makeRepo({}), address(number))).lines).toEqual([expect.stringContaining("Not attached")]);
  expect(hub.requests).toHaveLength(asked);
});
