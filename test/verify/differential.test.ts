// Warm caches must reach the verdict of a fresh run, after any sequence of changes. OMS_SEEDS=1-50 tries more sequences.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { randomFrom, SEEDS, shuffled } from "../support/seeds.ts";
import { open, shell } from "./support.ts";

const HOUR_MS = 3600_000;

// No manifest names the files that set-up uses. It reads one, lists a folder, and looks for one that may be missing.
const SETUP = 'mkdir deps && cat $(cat "$(echo TSIL | rev)") plugins/* > deps/all && ! test -e broken.flag';
const CHECK = [
  "! grep -q bad app.txt deps/all",
  'test "$(tool)" = good',
  'test -z "$(git tag --list "bad*")"',
  'test "$(cat "$CLOCK")" = good',
].join(" && ");
const FILES = {
  LIST: "pins/one\n",
  "pins/one": "good\n",
  "plugins/first": "good\n",
  "app.txt": "good\n",
  ".gitignore": "deps\n",
};

/** Each puts one thing that the check depends on into a good or a bad state. */
const CHANGES = {
  source: ({ repo }, state, step) => writeFiles(repo, { "app.txt": `${state} ${step}\n` }),
  "file that set-up reads": ({ repo }, state) => writeFiles(repo, { "pins/one": `${state}\n` }),
  "folder that set-up lists": ({ repo }, state) => setFile(repo, "plugins/second", state),
  "file that set-up looks for": ({ repo }, state) => setFile(repo, "broken.flag", state),
  "package of the toolchain": ({ prefix }, state, step) =>
    writeFiles(prefix, { "lib/node_modules/helper/answer": state + "\n".repeat(step + 1) }),
  tag: ({ repo, base }, state) =>
    state === "bad" ? git(repo, "tag", "-f", "bad-1", base) : git(repo, "update-ref", "-d", "refs/tags/bad-1"),
  // The sandbox's clock cannot be set, so the check reads the time from a file that is in no key.
  clock({ clock }, state, step) {
    writeFiles(clock, { ".now": state });
    if (state === "good" && step % 2) vi.setSystemTime(Date.now() + 25 * HOUR_MS);
  },
};

function setFile(repo, path, state) {
  if (state === "bad") writeFiles(repo, { [path]: "bad\n" });
  else rmSync(join(repo, path), { force: true });
}

/** Every kind goes bad once, in a random order, and is put right at once or only after the next has gone bad. */
function sequenceFrom(seed) {
  const random = randomFrom(Math.imul(seed, 2654435761));
  return shuffled(Object.keys(CHANGES), random)
    .flatMap((kind, index) => [
      { kind, state: "bad", at: index },
      { kind, state: "good", at: index + (seed > 1 && random() < 0.25 ? 1.5 : 0.5) },
    ])
    .sort((left, right) => left.at - right.at);
}

test.each(SEEDS)(
  "no cache changes a verdict, and nothing passes where the plain command fails: seed %i",
  async (seed) => {
    const prefix = tempFolder();
    const clock = join(prefix, "lib");
    writeFiles(prefix, {
      "bin/tool": `#!/bin/sh\ncat ${prefix}/lib/node_modules/helper/answer\n`,
      "lib/node_modules/helper/answer": "good",
      "lib/.now": "good",
    });
    await shell(prefix, "chmod +x bin/tool");
    vi.stubEnv("PATH", `${join(prefix, "bin")}:/usr/bin:/bin`);
    onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
    const env = { CLOCK: join(clock, ".now") };
    const plan = { setup: SETUP, env, checks: [{ name: "test", run: CHECK, timeoutSeconds: 60 }] };
    const warm = await open(makeRepo(FILES), { plan });
    const fresh = await open(warm.repo, { plan, folder: warm.folder, fresh: true });
    const { repo } = warm;
    const world = { repo, prefix, clock, base: warm.base };
    const outcomeOf = ({ verdict, problems }) => ({ verdict, problems });
    const passing = (await warm.verify({ base: world.base })).verdict;

    const random = randomFrom(seed);
    const done = [];
    for (const [step, { kind, state }] of sequenceFrom(seed).entries()) {
      CHANGES[kind](world, state, step);
      done.push(`${kind}: ${state}`);
      const request = { base: world.base, candidate: commitAll(repo) };
      const [cached, reference, plain] = await Promise.all([
        warm.verify(request),
        fresh.verify(request),
        shell(repo, `rm -rf deps; ${SETUP} && ${CHECK}`, { env, reject: false }),
      ]);
      expect(outcomeOf(cached), done.join(", ")).toEqual(outcomeOf(reference));
      expect(cached.verdict === passing, done.join(", ")).toBe(plain.exitCode === 0);
      // A change that has passed may be merged, and its run is then the next baseline.
      if (plain.exitCode === 0 && random() < 0.3) world.base = request.candidate;
    }
    const count = ({ progress }, start) => progress.filter((line) => line.startsWith(start)).length;
    for (const start of ["setup:", "base:"]) expect(count(warm, start)).toBeLessThan(count(fresh, start));
  },
);
