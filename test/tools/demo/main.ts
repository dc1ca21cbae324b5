import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "../../support/git.ts";
import { playFocusBoard } from "./focus-board.ts";

const SCRIPTED = "The model replies in this demo are scripted: no account is used and no model runs.";
const LEAVE_TMUX = "\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[0m";
/** tmux moves down with a bare line feed, to which this terminal would add a carriage return. */
const CURSOR_DOWN = "\x1bD";
const { stdin, stdout } = process;
const live = stdout.isTTY;
/** Time for a person to read. */
const pause = () => live && sleep(4000);

console.log(
  `${SCRIPTED}\nAll else is real: oms, tmux, Claude Code, Codex, Git and the sandbox. It takes about a minute.\n`,
);
await pause();
// The terminal answers tmux's queries on standard input, and those answers must not be echoed.
if (live && stdin.isTTY) {
  stdin.setRawMode(true).on("data", (key) => {
    if (!key.includes(3)) return;
    stdout.write(LEAVE_TMUX);
    process.exit(130);
  });
}

const repo = join(mkdtempSync(join(tmpdir(), "oms-demo-")), "focus-board");
const { status, text } = await playFocusBoard(repo, {
  ...(live && {
    size: [stdout.columns, stdout.rows],
    env: { TERM: process.env.TERM },
    onOutput: (data) => stdout.write(data.replaceAll("\n", CURSOR_DOWN)),
  }),
  async tell(message) {
    if (message) console.log(`${live ? LEAVE_TMUX : ""}${message}\n`);
    await pause();
  },
}).catch((error) => {
  console.error(`${live ? LEAVE_TMUX : ""}${error.message}`);
  process.exit(1);
});

const { state, base, branch } = status.campaign;
// With a terminal, `oms` has printed the status itself on the way out.
if (!live) console.log(text);
if (branch) console.log(`\n${git(repo, "diff", live ? "--color" : "--no-color", base, branch)}`);
console.log(`\nThe repository, with its branch and journal, is at ${repo}\n${SCRIPTED}`);
stdout.write("", () => process.exit(state === "completed" ? 0 : 1));
