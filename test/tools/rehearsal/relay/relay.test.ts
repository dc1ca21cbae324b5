import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { tempFolder } from "../../../support/repo.ts";
import { Relay } from "./relay.ts";
import { parseReply } from "./reply.ts";

const definitions = [{ name: "Bash", description: "Runs a command.", schema: { type: "object" } }, { name: "exec" }];
const turnOf = (...messages) => ({ session: "one", model: "m", systemParts: ["Be brief."], definitions, messages });

test("a player is shown each thing once, is told of a malformed reply, and learns of a withdrawn request", async () => {
  const folder = tempFolder();
  const relay = new Relay(folder, () => "worker", ["worker"]);
  const play = async (args = [], input = "") =>
    (await execa(join(folder, "worker/play"), args, { input, reject: false, env: { WAIT_SECONDS: "0" } })).stdout;
  const hungUp = new AbortController();
  const prompt = { role: "user", text: "Look at the page." };

  const first = relay.respond(turnOf(prompt), hungUp.signal);
  expect(await play()).toMatch(/which is new.*001\.system\.md.*Look at the page/s);
  expect(readFileSync(join(folder, "worker/001.system.md"), "utf8")).toMatch(/Be brief.*Tool: Bash.*Runs a command/s);
  expect(await play(["1"], "@call Shell\n{}")).toContain('NOT SENT. There is no tool "Shell". You have: Bash, exec.');
  await play(["1"], 'I will.\n@call Bash\n{"command": "ls"}');
  expect(await first).toEqual({ parts: [{ text: "I will." }, { call: "Bash", input: { command: "ls" } }] });

  const call = { role: "assistant", id: "a", text: "", call: "Bash" };
  const result = { role: "tool", id: "a", text: "page.png", images: [{ mediaType: "image/png", data: btoa("PNG") }] };
  const second = relay.respond(turnOf(prompt, call, result), hungUp.signal);
  const shown = await play();
  expect(shown).toContain("Result of Bash =====\npage.png");
  expect(shown).not.toMatch(/Look at the page|Be brief/);
  expect(readFileSync(/View it: (.*)\]/.exec(shown)[1], "utf8")).toBe("PNG");

  hungUp.abort();
  await second;
  relay.end();
  expect(await play(["2"], "Done.")).toMatch(/withdrew request 002.*has ended/s);
  expect(readFileSync(join(folder, "counts.json"), "utf8")).toBe('{"worker":2}\n');
});

test("a reply may have raw input, code fences and CRLF, and an answer must fit its schema", () => {
  const turn = { definitions, schema: { type: "object", required: ["verdict"] } };
  expect(parseReply('@call exec\r\ntext(1)\r\n@call Bash\r\n```json\r\n{"a":1}\r\n```', turn)).toEqual([
    { script: "text(1)" },
    { call: "Bash", input: { a: 1 } },
  ]);
  expect(parseReply('{"verdict":"pass"}', turn)).toEqual([{ text: '{"verdict":"pass"}' }]);
  expect(() => parseReply("{}", turn)).toThrow("required property 'verdict'");
  expect(() => parseReply("@call Bash\nls", turn)).toThrow("The input of Bash is not valid JSON");
  expect(() => parseReply(" \n", turn)).toThrow("empty");
});
