// A hook for each prompt while Claude is parked, when a message may be billed as extra usage. It holds the message back
// with the warning in the file that it is given, and lets it pass when the operator sends the same words again.
const { existsSync, readFileSync, rmSync, writeFileSync } = require("node:fs");

const warning = process.argv[2];
const held = `${warning}.held`;
// The tags round a paste have a new id each time.
const words = JSON.parse(readFileSync(0, "utf8"))
  .prompt.replace(/<\/?pasted_content[^>\n]*>/g, "")
  .trim();

// OMS sends no wake while Claude is parked, so one that comes means that the limit has just ended.
const isWake = words.startsWith("<task-notification>");

if (existsSync(held) && readFileSync(held, "utf8") === words) {
  rmSync(held);
} else if (!isWake && existsSync(warning)) {
  writeFileSync(held, words, { mode: 0o600 });
  console.log(JSON.stringify({ decision: "block", reason: readFileSync(warning, "utf8") }));
}
