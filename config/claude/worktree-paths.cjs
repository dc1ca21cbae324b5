// A PreToolUse hook. Claude's file tools start from its own folder, and a model means the worktree.
const { readFileSync } = require("node:fs");
const { join, relative, resolve } = require("node:path");

const [folder, worktree, scratch] = process.argv.slice(2);
const { tool_input: input } = JSON.parse(readFileSync(0, "utf8"));
const key = "file_path" in input ? "file_path" : "path";
const given = input[key] ?? ".";
const inner = relative(folder, resolve(folder, given));
// No shell expands the variable for a file tool.
const inScratch = /^\$(?:TMPDIR|\{TMPDIR\})(\/.*|)$/s.exec(inner)?.[1];
if (!/^(\.\.|~)(\/|$)/.test(inner)) {
  const updatedInput = { ...input, [key]: inScratch === undefined ? join(worktree, inner) : join(scratch, inScratch) };
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }));
}
