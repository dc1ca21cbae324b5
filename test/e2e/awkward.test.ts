import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ADDER, expectCompleted, FIX, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { rehearseAsNobody } from "../support/nobody.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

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
