import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** These need the build, tmux, bubblewrap, a toolchain or the providers' CLIs. Every other test needs only Git. */
const SYSTEM = "test/{cli,e2e,github,plugin,sandbox,verify,verify-command}/**/!(*.unit).test.ts";

/** Whole campaigns and the two corpora take minutes, so they start first and the short files fill the gaps at the end. */
const LONG = /\/test\/e2e\/|\/(tamper-zoo|honest-changes)\./;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG.test(moduleId));
    const size = ({ moduleId }) => statSync(moduleId).size;
    return files.toSorted((one, other) => isLong(other) - isLong(one) || size(other) - size(one));
  }
}

const shared = {
  setupFiles: ["test/support/bare-environment.ts"],
  // End-to-end tests run whole campaigns. The limit only ends a hang; no test asserts on speed.
  testTimeout: 400_000,
  hookTimeout: 400_000,
};

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: "quick", include: ["test/**/*.test.ts"], exclude: [SYSTEM] } },
      { test: { ...shared, name: "system", include: [SYSTEM] } },
    ],
    // A campaign spends part of its time waiting, so one more worker than cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: LongestFirst },
  },
});
