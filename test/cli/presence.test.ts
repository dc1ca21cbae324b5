// Real terminals, tmux servers and screen sessions, nested as operators nest them.
import { join } from "node:path";
import { execa } from "execa";
import pty from "node-pty";
import { expect, onTestFinished, test, vi } from "vitest";
import { readIfPresent } from "../../src/platform/files.ts";
import { isWatched } from "../../src/tmux/presence.ts";
import { tempFolder } from "../support/repo.ts";

const PATIENCE = { timeout: 60_000 };

function desk() {
  const folder = tempFolder();
  const env = { PATH: process.env.PATH, HOME: folder, TERM: "xterm", SCREENDIR: join(folder, "screens") };
  const run = ([program, ...args]) => execa(program, args, { env, extendEnv: false, reject: false, stdin: "ignore" });
  const pidFile = join(folder, "pid");
  return {
    run,
    /** Stands where `oms` would. */
    program: ["sh", "-c", `sh -c 'echo $$ > ${pidFile}; exec sleep 600'; true`],
    async expectWatched(wanted) {
      await expect.poll(() => readIfPresent(pidFile), PATIENCE).toMatch(/\d\n/);
      await expect.poll(() => isWatched(Number(readIfPresent(pidFile))), PATIENCE).toBe(wanted);
    },
    server(name) {
      const tmux = ["tmux", "-S", join(folder, name)];
      onTestFinished(() => run([...tmux, "kill-server"]));
      return tmux;
    },
    terminal([program, ...args]) {
      const terminal = pty.spawn(program, args, { env });
      onTestFinished(() => terminal.kill());
      return terminal;
    },
  };
}

test("a pane is watched only while a chain of attached tmux clients leads from its session to a terminal", async () => {
  const { run, program, expectWatched, server, terminal } = desk();
  const [inner, outer] = [server("the inner één"), server("outer")];
  const clients = async (tmux) => (await run([...tmux, "list-clients", "-F", "#{session_name}"])).stdout;
  await run([...inner, "new-session", "-d", "-s", "work", ...program]);
  terminal([...inner, "new-session", "-s", "other", "sleep 600"]);
  await expect.poll(() => clients(inner), PATIENCE).toBe("other");
  await expectWatched(false);

  await run([...outer, "new-session", "-d", "env", "-u", "TMUX", ...inner, "attach", "-t", "work"]);
  await expect.poll(() => clients(inner), PATIENCE).toContain("work");
  await expectWatched(false);
  const window = terminal([...outer, "attach"]);
  await expectWatched(true);
  await run([...outer, "new-window", "sleep 600"]);
  await expectWatched(true);
  await run([...outer, "suspend-client"]);
  await expectWatched(false);
  window.kill("SIGCONT");
  await expectWatched(true);
  window.kill();
  await expectWatched(false);

  await run([...inner, "new-window", "-d", "-t", "work:", "env", "-u", "TMUX", ...outer, "attach"]);
  await expect.poll(() => clients(outer), PATIENCE).not.toBe("");
  await expectWatched(false);
});

test("a detached screen round a tmux is seen", async () => {
  const { run, program, expectWatched, server, terminal } = desk();
  const screen = ["screen", "-S", "work"];
  // The test's own process must find the sessions, as `oms` does from inside one.
  vi.stubEnv("SCREENDIR", (await run(["printenv", "SCREENDIR"])).stdout);
  onTestFinished(() => vi.unstubAllEnvs());
  onTestFinished(() => run([...screen, "-X", "quit"]));
  terminal([...screen, ...server("inner"), "new-session", ...program]);
  await expectWatched(true);
  await run(["screen", "-d", "work"]);
  await expectWatched(false);
  terminal(["screen", "-r", "work"]);
  await expectWatched(true);
});
