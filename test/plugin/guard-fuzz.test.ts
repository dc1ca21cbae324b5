import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import payloads from "../../fixtures/plugin/snow-payloads.json" with { type: "json" };
import { judgeTool } from "../../src/plugin/guard/guard.ts";
import { claudeProtocol } from "../../src/plugin/hosts/claude/protocol.ts";
import { HOOK_NAMES } from "../../src/plugin/hosts/host.ts";
import { snowProtocol } from "../../src/plugin/hosts/snow/protocol.ts";
import { writeFiles } from "../support/repo.ts";
import { FILES, guarded, VIEW } from "./guarded.ts";
import { filesIn } from "./support.ts";

test("a command that the guard calls read-only changes no file when Bash runs it", () => {
  const { root, home, shell } = guarded();
  rmSync(join(root, "link"));
  rmSync(join(root, ".snow/oms-state/wiki/out"));
  // Every word is relative and stays inside this throw-away project.
  const word = fc.constantFrom(
    "a.txt",
    "src/b.txt",
    "c.txt",
    "*.txt",
    "$f",
    "'a.txt'",
    "-n",
    "-i",
    "-o",
    "p",
    "'w c.txt'",
    "{a,c}.txt",
    ".snow/oms-state/wiki/page.md",
  );
  const program = fc.constantFrom(
    "cat",
    "echo",
    "sed",
    "sort",
    "uniq",
    "tee",
    "cp",
    "rm",
    "touch",
    "env cat",
    "xargs sort",
    "true",
    "false",
  );
  const redirect = fc.constantFrom(
    "",
    "",
    "",
    " > c.txt",
    " 2>&1",
    " < a.txt",
    " >> $f",
    " >/dev/null",
    " >| .snow/oms-state/wiki/page.md",
    " <> c.txt",
  );
  const simple = fc.oneof(
    {
      weight: 4,
      arbitrary: fc
        .tuple(program, fc.array(word, { maxLength: 3 }), redirect)
        .map(([name, words, to]) => `${[name, ...words].join(" ")}${to}`),
    },
    {
      weight: 1,
      arbitrary: fc.constantFrom(
        "f=a.txt",
        "f=.snow/oms-state/wiki/page.md",
        "cd .snow/oms-state/wiki",
        "cd src",
        "cd missing",
      ),
    },
  );
  const wrap = fc.constantFrom(
    "%",
    "%",
    "%",
    "( % )",
    "{ %; }",
    "echo $( % )",
    "if false; then %; fi",
    "for i in 1 2; do %; done",
    "g() { %; }",
  );
  const part = fc
    .tuple(wrap, simple, fc.constantFrom("; ", " && ", " || ", " | ", "\n"))
    .map(([outer, inner, joint]) => outer.split("%").join(inner) + joint);
  const project = () => Object.entries(filesIn(root)).filter(([path]) => !path.includes("wiki/"));
  const before = project();
  let ran = 0;
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 3 }), (parts) => {
      const command = `${parts.join("")}true`;
      if (shell(command) !== "reads") return;
      ran += 1;
      spawnSync("bash", ["--norc", "-c", command], {
        cwd: root,
        env: { HOME: home, PATH: process.env.PATH },
        input: "",
        timeout: 5000,
      });
      const after = project();
      writeFiles(root, FILES);
      expect(after).toEqual(before);
    }),
    { seed: 8, numRuns: 1500, endOnFailure: true },
  );
  expect(ran).toBeGreaterThan(100);
});

test("no text makes the shell guard throw, or hides a write that comes before it", () => {
  const { shell } = guarded();
  const piece = fc.oneof(
    fc.constantFrom(..."$(){}[]<>|&;'\"`\\\n*?~=# \0", "<<E", "rm ", "cd ", "find ", "sh -c ", "if ", "$((", ".snow"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: "max" }), (pieces) => {
      expect(["edits", "sealed"]).toContain(shell(`rm a.txt\n${pieces.join("")}`));
    }),
    { seed: 8, numRuns: 1000 },
  );
});

test("any payload gives a well-formed event, and none that is made at random shows a reviewer", () => {
  const { root } = guarded();
  const names = [
    "terminal-execute",
    "filesystem-create",
    "subagent-oms_critic",
    "session-command-run",
    "Bash",
    "Write",
  ];
  const keys = [
    "toolName",
    "args",
    "result",
    "messages",
    "message",
    "tool_name",
    "tool_input",
    "prompt",
    "background_tasks",
    "last_assistant_message",
  ];
  const inner = fc.dictionary(
    fc.constantFrom("filePath", "command", "workingDirectory", "content", "file_path"),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.json({ maxDepth: 2 })),
  );
  const changes = fc.dictionary(
    fc.constantFrom(...keys),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(...names), inner),
  );
  const starts = fc.constantFrom(
    {},
    payloads.beforeToolCall,
    payloads.afterToolCall,
    payloads.onStop,
    payloads.onUserMessage,
  );
  fc.assert(
    fc.property(
      fc.constantFrom(snowProtocol, claudeProtocol),
      fc.constantFrom(...HOOK_NAMES),
      starts,
      changes,
      (protocol, hook, start, change) => {
        const event = protocol.read(hook, { ...start, ...change, cwd: root });
        expect(event).toMatchObject({ root, lastMessage: expect.any(String), busy: expect.any(Boolean) });
        expect(event.report?.agent ?? "").toBe("");
        expect(["reads", "checks", "unknown", "commits", "edits", "sealed"]).toContain(judgeTool(event, VIEW).level);
      },
    ),
    { seed: 8, numRuns: 1000 },
  );
});
