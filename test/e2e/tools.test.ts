import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { ADDER, expectCompleted, FIX, fileOnBranch, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { commitAll, git, makeRepo } from "../support/repo.ts";
import { wastedRequests } from "../tools/rehearsal/wasted.ts";
import { startRegistry } from "../verify/registry.ts";

const PAGE = (colour) => `<body style="background: ${colour}">`;
const SERVER = `import { readFileSync } from "node:fs";
import { createServer } from "node:http";
createServer((_, response) => response.end(readFileSync("page.html"))).listen(8000, () => console.log("up"));`;
const SCREENSHOT = `read -r _ < <(node server.js) &&
  chromium --headless --no-sandbox --window-size=200,200 --screenshot=$OMS_IMAGES/home.png http://127.0.0.1:8000/`;
const oms = (name, input) => ({ call: `mcp__oms__${name}`, input });

/** An app whose lockfile is behind its range, and whose `.agents` and `.codex` are links. */
async function makeApp(env) {
  const files = { "page.html": PAGE("red"), "server.js": SERVER, ".claude/skill.md": "A SKILL\n" };
  const manifest = JSON.stringify({ name: "app", type: "module", dependencies: { tinylint: "1.0.0" } });
  const repo = makeRepo({ ...ADDER, ...files, "package.json": manifest, ".gitignore": "node_modules\n" });
  await execa("npm", ["install", "--package-lock-only", "--no-audit"], { cwd: repo, env });
  for (const path of ["package.json", "package-lock.json"].map((name) => join(repo, name)))
    writeFileSync(path, readFileSync(path, "utf8").replace(/("tinylint": ?)"1.0.0"/, '$1">=1 <3"'));
  for (const name of [".agents", ".codex"]) symlinkSync(".claude", join(repo, name));
  commitAll(repo);
  return repo;
}

/** Starts a CLI where it may make no namespace, as some systems do, until the returned function is called. */
function breakSandbox({ bin }, cli) {
  const shim = readFileSync(join(bin, cli), "utf8");
  const confine = "bwrap --dev-bind / / --unshare-user --disable-userns --die-with-parent";
  writeFileSync(join(bin, cli), shim.replace(/^exec setpriv \S+ \S+/m, `exec ${confine}`));
  return () => writeFileSync(join(bin, cli), shim);
}

test("Codex upgrades a package and sees the app; a dead sandbox costs nothing; Claude goes on alone; the result can be seen and run", async () => {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const env = { npm_config_registry: registry.url, no_proxy: "127.0.0.1" };
  const look = oms("run_command", { command: SCREENSHOT });
  const byCodex = {
    run: ["cat .agents/skill.md; echo EDITED >> .codex/skill.md; git status --short"],
    calls: [
      oms("check_dependencies", { question: "outdated" }),
      oms("check_dependencies", { question: "vulnerable" }),
      oms("install_dependencies", { update: ["tinylint"] }),
      look,
    ],
  };
  const byClaude = {
    run: [`${FIX}; echo '${PAGE("blue")}' > page.html`],
    calls: [look],
    preview: { start: "cat page.html; grep -o '2.0.0' node_modules/tinylint/package.json", screenshot: SCREENSHOT },
  };
  const rehearsal = rehearse(oneTicket([byCodex, byClaude], "long"), {
    repo: await makeApp(env),
    env,
    config: { retry_seconds: [] },
    intercept(_, role) {
      if (role === "reflection") rmSync(join(rehearsal.home, ".codex/auth.json"), { force: true });
    },
  });
  const nextQuestion = async (pattern) => {
    await rehearsal.finish();
    const [question] = rehearsal.state().campaign.questions;
    expect(question?.text).toMatch(pattern);
    return question;
  };

  let repair = breakSandbox(rehearsal, "codex");
  await rehearsal.begin();
  const ofCodex = await nextQuestion(/cannot run in the codex sandbox: .*namespace/);
  expect(rehearsal.turns("advisor")).toEqual([]);
  repair();
  await rehearsal.answer(ofCodex, "Try again");

  await nextQuestion(/Codex needs a login[\s\S]*Claude alone\? .*less independent/);
  const { results } = lastSeenBy(rehearsal, "worker", 1);
  expect(results[0]).toMatch(/A SKILL\s+M \.claude\/skill\.md\s*$/);
  expect(results[1]).toMatch(/tinylint +1\.0\.0 +2\.0\.0/);
  expect(results[2]).toContain("Lints too little");
  expect(results[3]).toMatch(/package-lock\.json[\s\S]*\+ +"version": "2\.0\.0"/);

  // OMS starts again although Codex is logged out, and asks again.
  await rehearsal.kill();
  await rehearsal.attach({ awaitGreeting: false });
  expect(rehearsal.client.output).toContain("Codex is not logged in");
  await rehearsal.until("the new session", () => rehearsal.events("session.started").length === 2);
  const offer = await nextQuestion(/Claude alone/);
  await rehearsal.until("the conductor", () => rehearsal.conductorHasStarted());
  repair = breakSandbox(rehearsal, "claude");
  await rehearsal.answer(offer, "yes");
  const ofClaude = await nextQuestion(/cannot run in the claude sandbox: .*namespace/);
  repair();
  await rehearsal.answer(ofClaude, "Try again");
  await rehearsal.finish();

  const status = await rehearsal.status();
  expectCompleted(status, "fail/pass", "pass/pass");
  expect(status.tickets[0].attempts.map(({ engine }) => engine)).toEqual(["codex", "claude"]);
  expect(status.campaign.same_engine).toBe(true);
  expect(wastedRequests(rehearsal.endpoint.turns)).toEqual([]);
  expect(git(rehearsal.repo, "diff", "--name-only", "HEAD", status.campaign.branch).split("\n")).toEqual([
    ".claude/skill.md",
    "add.js",
    "package-lock.json",
    "page.html",
  ]);
  expect(fileOnBranch(rehearsal, status, ".agents")).toBe(".claude");

  const seenBy = (engine) =>
    rehearsal
      .turns("worker")
      .findLast((turn) => turn.engine === engine)
      .messages.flatMap(({ images = [] }) => images.map(({ data }) => data));
  expect([seenBy("codex").length, seenBy("claude").length]).toEqual([1, 1]);
  expect(seenBy("codex")).not.toEqual(seenBy("claude"));
  const report = join(rehearsal.folder, "report.html");
  await rehearsal.run(["status", "--report", report]);
  const shown = [...readFileSync(report, "utf8").matchAll(/<img src=".*?base64,(.*?)"/g)].map(([, data]) =>
    data.replaceAll("&#x2F;", "/").replaceAll("&#x3D;", "="),
  );
  expect(shown).toEqual([...seenBy("codex"), ...seenBy("claude")]);

  const { stdout } = await rehearsal.run(status.campaign.commands.run.split(" ").slice(1), { input: "y\n" });
  expect(stdout).toBe(`${PAGE("blue")}\n2.0.0`);
  expect(git(rehearsal.repo, "status", "--short")).toBe("");
});
