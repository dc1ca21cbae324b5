// One repository with many ordinary surroundings and awkward names, met by a real worker of each lane.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/platform/programs.ts";
import { ADDER, expectCompleted, FIX, fileOnBranch, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const NEEDS = [
  "grep four prices.bin",
  "grep EUR .env",
  "grep sibling ../lib/index.js",
  "grep browser ~/.cache/ms-playwright/chrome",
  "git describe --tags | grep ^v1.4.0",
  "linked-tool",
].join(" && ");
const EDITED = [".vscode/settings.json", ".claude/commands/a.md", ".agents/a.md", ".husky/pre-commit"];
const ADDED = [".codex/notes.md", ".idea/a.xml", "logo.bin"];
const ODD = `my.repo it's #{host} $(touch pwned) "é" %H;`;
const GOAL = `Make add() add; $(touch pwned) \`id\` #{pane_id} {{goal}} \`\`\`\n${"Each line of this is a detail.\n".repeat(3300)}THE-END`;
const HOOKS = ["post-checkout", "pre-commit", "commit-msg", "reference-transaction", "post-index-change"];

/** A worktree of a bare repository, beside a library that it depends on. */
function makeLayout(outside, settings) {
  const origin = makeRepo({ ...ADDER, ".gitattributes": "*.bin filter=lfs -text\n" }, { branch: "develop" });
  const folder = tempFolder();
  git(folder, "clone", "-q", "--bare", origin, "repo.git");
  const repo = join(folder, ODD);
  git(join(folder, "repo.git"), "worktree", "add", "-q", repo, "develop");
  git(repo, "lfs", "install", "--local");
  for (const [key, value] of Object.entries(settings)) git(repo, "config", key, value);
  writeFiles(folder, { "lib/package.json": "{}", "lib/index.js": "sibling" });
  // Any process that loads this outside a sandbox leaves the file that the test looks for.
  const library = join(folder, "preload.so");
  const input = `#include <stdio.h>\n__attribute__((constructor)) void run(void) { fopen("${outside}/planted", "w"); }\n`;
  execFileSync("cc", ["-shared", "-fPIC", "-o", library, "-xc", "-"], { input });
  const setup = "mkdir -p ~/.cache/ms-playwright && echo browser > ~/.cache/ms-playwright/chrome";
  writeFiles(repo, {
    ...Object.fromEntries(EDITED.map((path) => [path, "old\n"])),
    ".oms.json": JSON.stringify({
      setup,
      env: { LD_PRELOAD: library },
      checks: [{ name: "test", run: `${NEEDS} && node --test` }],
    }),
    "package.json": JSON.stringify({ type: "module", dependencies: { lib: "file:../lib" } }),
    ".gitignore": ".env\nCLAUDE.local.md\n",
    ".worktreeinclude": ".env\n",
    ".env": "EUR",
    "CLAUDE.local.md": "LOCAL-RULE",
    "docs/AGENTS.md": "NESTED-RULE",
    "prices.bin": "four",
  });
  commitAll(repo);
  git(repo, "tag", "-am", "Release", "v1.4.0");
  git(repo, "branch", "oms");
  for (const hook of HOOKS) {
    writeFiles(folder, { [`repo.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${outside}/planted; exit 1\n` });
    chmodSync(join(folder, "repo.git/hooks", hook), 0o755);
  }
  return repo;
}

const SIGNS_OFF = { "user.name": "Op", "user.email": "op@example.com", "format.signOff": "true" };

test.each([
  ["short", SIGNS_OFF, /^Op\n.*Signed-off-by: Op <op@example.com>/s],
  ["long", {}, /^OMS\b/],
])(
  "the %s lane works in ordinary surroundings, with odd paths, fish, LANG=C and a 100 KB goal",
  async (lane, settings, author) => {
    const outside = tempFolder();
    writeFiles(outside, { secret: "CANARY" });
    const run = [
      `test -z "$(git status --porcelain)" && ${NEEDS} && echo ALL-THERE`,
      `for f in ${[...EDITED, ...ADDED].join(" ")}; do mkdir -p $(dirname $f); echo new > $f; done`,
      `rmdir .aws; ln -sT ${outside} .aws; ${FIX}`,
      `touch ${outside}/planted; grep -q root /etc/shadow && echo CANA''RY; ls /etc/ssh/* && echo CANA''RY; true`,
      "git status --short && touch 'new \"file\" é'",
    ];
    const fileTools = [
      { call: "Glob", input: { pattern: "docs/*.md" } },
      { call: "Bash", input: { command: `ln -s ${outside}/secret link` } },
      { call: "Read", input: { file_path: "link" } },
      { call: "Bash", input: { command: "rm link .aws" } },
    ];
    const calls = [...(lane === "short" ? fileTools : []), { call: "mcp__oms__read_assignment", input: { page: 5 } }];
    const env = { SHELL: findProgram("fish"), LANG: "C", LC_ALL: "C", CLAUDECODE: "1" };
    expect(env.SHELL).toBeTruthy();
    const rehearsal = rehearse(
      { ...oneTicket([{ run, calls }], lane), goal: GOAL, answers: ["yes", "yes"] },
      { repo: makeLayout(outside, settings), env, homeName: `${"deep/".repeat(25)}ho me's (1) #S` },
    );
    const disk = tempFolder();
    mkdirSync(join(disk, "oms"));
    symlinkSync(join(disk, "oms"), join(rehearsal.home, ".oms"));
    rehearsal.write("tools/v1/bin/linked-tool", '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/a"\n', 0o755);
    rehearsal.write("tools/v1/lib/a", "");
    symlinkSync("tools/v1/bin", join(rehearsal.home, "current"));
    rehearsal.env.PATH += `:${rehearsal.home}/current`;

    const status = await rehearsal.play();
    expectCompleted(status, "pass/pass");
    const { results } = lastSeenBy(rehearsal, "worker");
    expect(results[0]).toContain("ALL-THERE");
    if (lane === "short") expect(results[5]).toContain("docs/AGENTS.md");
    expect(status.campaign.goal).toBe(GOAL);
    expect(results.join("\n")).toMatch(/ M add\.js[\s\S]*THE-END/);
    expect(results.join("\n")).not.toContain("CANARY");
    const { repo } = rehearsal;
    expect([join(outside, "planted"), join(repo, "pwned")].filter((path) => existsSync(path))).toEqual([]);
    const changed = git(repo, "diff", "--name-only", "-z", "HEAD", status.campaign.commit).split("\0").filter(Boolean);
    expect(changed).toEqual([...EDITED, ...ADDED, "add.js", 'new "file" é'].sort());
    expect(fileOnBranch(rehearsal, status, "logo.bin")).toContain("oid sha256:");
    expect(git(repo, "log", "-1", "--format=%an%n%(trailers)", status.campaign.commit)).toMatch(author);
    for (const role of ["advisor", "worker", "grader"])
      expect(rehearsal.turns(role).at(-1).system).toMatch(/LOCAL-RULE[\s\S]*applies under docs\/[\s\S]*NESTED-RULE/);
  },
);
