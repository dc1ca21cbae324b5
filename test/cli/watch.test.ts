import pty from "node-pty";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { waitFor } from "../../src/platform/watch.ts";
import { crowded } from "../status/crowded.ts";
import { tempFolder } from "../support/repo.ts";

test("--watch honours NO_COLOR, writes only the lines that change, opens a view, and leaves on q", async () => {
  const { repository, journal } = await crowded();
  journal.append("stop", { type: "campaign.stopped", words: "" });
  const env = { HOME: tempFolder(), NO_COLOR: "1" };
  const watcher = pty.spawn(process.execPath, [packagePath("dist/oms.cjs"), "status", "--watch"], {
    cwd: repository.root,
    env,
    cols: 80,
    rows: 24,
  });
  onTestFinished(() => watcher.kill());
  let output = "";
  watcher.onData((data) => {
    output += data;
  });
  const shows = async (text) =>
    expect(await waitFor(() => output.includes(text), { timeoutMs: 60_000, everyMs: 20 })).toBe(true);
  await shows("more in `oms status`");
  expect(output).not.toMatch(/\[[\d;]+m/);

  output = "";
  journal.append("drop", { type: "ticket.dropped", ticket: "ticket-2", words: "" });
  await shows("dropped");
  expect(output.match(/\[2K/g)).toHaveLength(1);
  watcher.write("o");
  await shows("No check has printed anything yet");
  output = "";
  watcher.write("q");
  await shows("q quit");
  const exited = new Promise((resolve) => watcher.onExit(resolve));
  watcher.write("q");
  expect((await exited).exitCode).toBe(0);
});
