// A PreToolUse hook. Claude's file tools start from its own folder, and a model means the worktree.
const { readFileSync } = require("node:fs");
const { join, relative, resolve } = require("node:path");

const [folder, worktree] = process.argv.slice(2);
const { tool_input: input } = JSON.parse(readFileSync(0, "utf8"));
const key = "file_path" in input ? "file_path" : "path";
const inner = relative(folder, resolve(folder, input[key] ?? "."));
if (!/^(\.\.|~)(\/|$)/.test(inner)) {
  const updatedInput = { ...input, [key]: join(worktree, inner) };
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } }));
}
