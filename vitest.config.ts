import { readdirSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** These need the build, tmux, bubblewrap, a toolchain or the providers' CLIs. Every other test needs only Git. */
const SYSTEM = "test/{cli,e2e,github,plugin,sandbox,verify,verify-command}/**/!(*.unit).test.ts";

/** A module is mocked when it is first imported, so these files need a process that has imported nothing yet. */
const MOCKING = readdirSync("test", { recursive: true })
  .map((path) => `test/${path}`)
  .filter(
    (path) => path.endsWith(".test.ts") && /vi\.mock\(|\/(stand-ins|run-once)\.ts"/.test(readFileSync(path, "utf8")),
  );

/** Whole campaigns and the two corpora take minutes, so they start first and the short files fill the gaps at the end. */
const LONG = /\/test\/e2e\/|\/(tamper-zoo|honest-changes)\./;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    // A process is only used again for a file of the same project, so the quick files stay together.
    const rank = ({ moduleId, project }) => (LONG.test(moduleId) ? 2 : Number(project.name !== "quick"));
    const size = ({ moduleId }) => statSync(moduleId).size;
    return files.toSorted((one, other) => rank(other) - rank(one) || size(other) - size(one));
  }
}

const shared = {
  setupFiles: ["test/support/reset-mocks.ts", "test/support/bare-environment.ts"],
  // End-to-end tests run whole campaigns. The limit only ends a hang; no test asserts on speed.
  testTimeout: 400_000,
  hookTimeout: 400_000,
};

export default defineConfig({
  test: {
    projects: [
      // Most of these take less time to run than to import, so they share their processes.
      {
        test: {
          ...shared,
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: [SYSTEM, ...MOCKING],
          isolate: false,
        },
      },
      { test: { ...shared, name: "quick-mocked", include: MOCKING, exclude: [SYSTEM] } },
      { test: { ...shared, name: "system", include: [SYSTEM] } },
    ],
    // A campaign spends part of its time waiting for a timer or the disk, so it takes more workers than cores to keep those busy.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: LongestFirst },
  },
});
