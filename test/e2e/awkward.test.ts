// Machines and repositories of the kinds that break similar tools.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { findProgram } from "../../src/platform/programs.ts";
import { ADDER, expectCompleted, FIX, fileOnBranch, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { rehearseAsNobody } from "../support/nobody.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const ODD = `my.repo it's #{host} $(touch pwned) "é" %H;`;

test.each(["short", "long"])(
  "the %s lane: odd and long paths, fish, LANG=C, failing hooks, no identity and a 100 KB goal",
  async (lane) => {
    const repo = makeRepo(ADDER, { name: ODD, branch: "develop" });
    const hooks = ["post-checkout", "pre-commit", "commit-msg", "reference-transaction", "post-index-change"];
    git(repo, "branch", "oms");
    for (const hook of hooks) {
      writeFiles(repo, { [`.git/hooks/${hook}`]: '#!/bin/sh\ntouch "$0.ran"; exit 1\n' });
      chmodSync(join(repo, ".git/hooks", hook), 0o755);
    }
    const goal = `Make add() add; $(touch pwned) \`id\` #{pane_id} {{goal}} \`\`\`\n${"Each line of this is a detail.\n".repeat(3300)}THE-END`;
    const env = { SHELL: findProgram("fish"), LANG: "C", LC_ALL: "C", CLAUDECODE: "1" };
    expect(env.SHELL).toBeTruthy();
    const attempt = {
      run: [FIX, "git status --short && touch 'new \"file\" é'"],
      calls: [{ call: "mcp__oms__read_assignment", input: { page: 5 } }],
    };
    const rehearsal = rehearse(
      { ...oneTicket([attempt], lane), goal },
      { repo, env, homeName: `${"deep/".repeat(25)}ho me's #S` },
    );
    const status = await rehearsal.play();
    expectCompleted(status, "pass/pass");
    expect(status.campaign.goal).toBe(goal);
    expect(lastSeenBy(rehearsal, "worker").results.join("\n")).toMatch(/ M add\.js[\s\S]*THE-END/);
    expect(git(repo, "log", "-1", "--format=%an", status.campaign.branch)).toBe("OMS");
    expect(fileOnBranch(rehearsal, status, 'new "file" é')).toBe("");
    expect(
      [join(repo, "pwned"), ...hooks.map((hook) => join(repo, ".git/hooks", `${hook}.ran`))].filter((path) =>
        existsSync(path),
      ),
    ).toEqual([]);
  },
);

test("a subfolder of a dirty, detached, linked worktree of a shallow clone, with a submodule and commit signing", async () => {
  const library = makeRepo({ "answer.txt": "42\n" });
  const origin = makeRepo({ "old.txt": "" });
  const allowFile = ["-c", "protocol.file.allow=always"];
  writeFiles(origin, {
    ...ADDER,
    ".oms.json": JSON.stringify({
      checks: [{ name: "test", run: "grep 42 lib/answer.txt && node --test" }],
      proof: "off",
    }),
    "deep/er/x": "",
  });
  git(origin, ...allowFile, "submodule", "add", "-q", library, "lib");
  commitAll(origin);
  const folder = tempFolder();
  git(folder, "clone", "-q", "--depth=1", `file://${origin}`, "clone");
  const repo = join(folder, "linked");
  git(join(folder, "clone"), "worktree", "add", "-q", "--detach", repo);
  git(repo, ...allowFile, "submodule", "update", "-q", "--init");
  await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "key")]);
  const settings = {
    "user.name": "Op",
    "user.email": "op@example.com",
    "gpg.format": "ssh",
    "user.signingkey": join(folder, "key"),
    "commit.gpgsign": "true",
  };
  for (const [key, value] of Object.entries(settings)) git(repo, "config", key, value);
  writeFiles(repo, { "mine.txt": "uncommitted" });

  const script = oneTicket([{ run: ["git log --oneline; cat lib/answer.txt mine.txt", FIX] }], "short", {
    accept: { start_from: "uncommitted" },
  });
  const rehearsal = rehearse(script, { repo: join(repo, "deep/er") });
  const status = await rehearsal.play();
  expectCompleted(status, "pass/pass");
  expect(lastSeenBy(rehearsal, "worker").results[0]).toMatch(/Change\s+42\s+uncommitted/);
  const [delivered, verified] = [status.campaign.commit, status.tickets[0].attempts[0].commit].map((id) =>
    git(repo, "cat-file", "commit", id),
  );
  expect(delivered).toMatch(/author Op <op@example.com>[\s\S]*BEGIN SSH SIGNATURE/);
  expect(delivered.split("\n")[0]).toBe(verified.split("\n")[0]);
  expect(git(repo, "cat-file", "commit", `${status.campaign.commit}^`)).toMatch(
    /BEGIN SSH SIGNATURE.*uncommitted work/s,
  );
  expect(git(repo, "status", "--porcelain")).toBe("?? mine.txt");
});

test("a user who is not root completes a campaign in both lanes, with a file of mode 000", async () => {
  const tickets = [
    {
      key: "one",
      lane: "short",
      attempts: [{ run: [FIX, "mkdir shut && echo kept > shut/file && chmod 000 shut/file shut"] }],
    },
    { key: "two", lane: "long", attempts: [{ run: ["id -u > uid"] }] },
  ];
  const repo = makeRepo(ADDER);
  const status = await rehearseAsNobody(repo, { goal: "Two things", tickets });
  expect(status.campaign.state).toBe("completed");
  expect(git(repo, "show", `${status.campaign.branch}:uid`)).not.toBe("0");
  expect(git(repo, "show", `${status.campaign.branch}:shut/file`)).toBe("kept");
});
