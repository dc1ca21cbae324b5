import { cpSync, readFileSync } from "node:fs";
import { packagePath } from "../../../src/platform/package.ts";
import { initRepo } from "../../support/git.ts";
import { Rehearsal } from "../rehearsal/rehearsal.ts";

/** Runs the Focus Board campaign in `folder`, with every process killed once the first attempt has failed its check. */
export async function playFocusBoard(folder, { tell = () => {}, ...options } = {}) {
  cpSync(packagePath("fixtures/focus-board"), folder, {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules"),
  });
  const script = JSON.parse(readFileSync(packagePath("fixtures/focus-board.rehearsal.json"), "utf8"));
  const rehearsal = new Rehearsal({
    repo: initRepo(folder, {}),
    script,
    patienceMs: 600_000,
    registry: true,
    ...options,
  });
  try {
    await rehearsal.begin();
    const hasStopped = () => rehearsal.state().campaign.end || rehearsal.state().campaign.questions.length > 0;
    await rehearsal.until(
      "the first check",
      () => rehearsal.state().campaign.tickets[0].attempts[0]?.verification || hasStopped(),
    );
    if (!hasStopped()) {
      await rehearsal.kill();
      await tell(
        "Attempt 1 failed its check. Every process has been killed; `oms` now starts again, from the journal alone.",
      );
      await rehearsal.attach();
      await rehearsal.finish();
    }
    await tell(null);
    await rehearsal.detach();
    return {
      status: await rehearsal.status(),
      text: (await rehearsal.run(["status"])).stdout,
      events: rehearsal.events(),
    };
  } finally {
    await rehearsal.close();
  }
}
