import { copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { eventSchema } from "../../src/campaign/events.ts";
import { campaignReducer } from "../../src/campaign/evolve.ts";
import { admittedIssues } from "../../src/campaign/queue/archive.ts";
import { inspectJournal } from "../../src/journal/copies.ts";
import { Journal } from "../../src/journal/journal.ts";
import { FORMAT_VERSION } from "../../src/journal/store.ts";
import { packagePath } from "../../src/platform/package.ts";
import { Scenario } from "../campaign/scenario.ts";
import { git, makeRepo, tempFolder } from "../support/repo.ts";

test("a disk that fills, and then turns read-only, is named, and loses nothing that was acknowledged", async () => {
  const disk = tempFolder();
  const program = `
    import { execSync } from "node:child_process";
    import { Journal } from ${JSON.stringify(packagePath("src/journal/journal.ts"))};
    const disk = ${JSON.stringify(disk)};
    const journal = new Journal({ path: disk + "/j.sqlite", reducer: { name: "n", initial: 0, evolve: (count) => count + 1 } });
    const fillUp = () => { try { for (let i = 0; i < 1000; i++) { journal.append("k" + acknowledged, { text: "x".repeat(5000) }); acknowledged++; } } catch (error) { return error.message; } };
    let acknowledged = 0;
    const full = fillUp();
    const whenFull = [acknowledged, journal.state()];
    execSync("mount -o remount,size=8m " + disk);
    journal.append("after", {});
    journal.close();
    const afterwards = journal.state();
    journal.close();
    execSync("mount -o remount,ro " + disk);
    console.log(JSON.stringify({ full, whenFull, afterwards, readOnly: fillUp() }));`;
  const script = 'mount -t tmpfs -o size=300k tmpfs "$0" && exec "$1" --import tsx --input-type=module -e "$2"';
  const { stdout } = await execa("unshare", [
    "--mount",
    "--map-root-user",
    "sh",
    "-c",
    script,
    disk,
    process.execPath,
    program,
  ]);
  const { full, whenFull, afterwards, readOnly } = JSON.parse(stdout);
  expect(full).toMatch(/j\.sqlite.*disk is full[\s\S]*Free some space/);
  expect(whenFull[0]).toBeGreaterThan(0);
  expect([whenFull[1], afterwards]).toEqual([whenFull[0], whenFull[0] + 1]);
  expect(readOnly).toMatch(/j\.sqlite.*read-only[\s\S]*writable/);
});

const released = readdirSync(packagePath("fixtures/journals"));

test("each format has a fixture", () => {
  expect(released).toContain(`format-${FORMAT_VERSION}`);
});

test.each(released)("a journal of %s opens whole, and gives the status that it gave then", async (format) => {
  const repo = makeRepo({});
  const path = join(repo, ".oms/runtime-v2/journal.sqlite");
  mkdirSync(join(path, ".."), { recursive: true });
  copyFileSync(packagePath("fixtures/journals", format, "journal.sqlite"), path);
  const expected = JSON.parse(readFileSync(packagePath("fixtures/journals", format, "status.json"), "utf8"));
  git(repo, "branch", expected.campaign.branch);

  const { stdout } = await execa(process.execPath, [packagePath("dist/oms.cjs"), "status", "--json"], {
    cwd: repo,
    env: { HOME: tempFolder() },
  });
  expect(JSON.parse(stdout)).toMatchObject(expected);
  expect(inspectJournal(path)).toEqual({ sound: expected.journal.events, damage: null, cut: false });
  const journal = new Journal({ path, reducer: campaignReducer });
  const events = [...journal.events()];
  for (const event of events) eventSchema.parse(event);
  expect(events.reduce(campaignReducer.evolve, campaignReducer.initial)).toEqual(journal.state());
});

test("a long queue's older tickets leave the state, and status still tells of every one", async () => {
  const repo = makeRepo({});
  const path = join(repo, ".oms/runtime-v2/journal.sqlite");
  const scenario = new Scenario(new Journal({ path, reducer: campaignReducer, validate: eventSchema.parse }));
  await scenario.accept({ label: "ready" });
  const admit = (number) =>
    scenario.fact({
      ...{ type: "issue.admitted", key: `issue-${number}`, title: `Issue ${number}` },
      issue: { number, url: "", body: "d".repeat(64), labelEvent: 100 + number, branch: `oms/${number}` },
    });
  for (let number = 1; number <= 33; number++) {
    await admit(number);
    await scenario.fact({ type: "issue.withdrawn", ticket: `issue-${number}`, reason: "Closed." });
  }
  await admit(1);
  expect(scenario.campaign.tickets).toHaveLength(30);
  expect(admittedIssues(scenario.campaign)).toHaveLength(33);
  expect(admittedIssues(scenario.campaign)[2]).toEqual({ number: 3, labelEventId: 103 });

  const status = async (...flags) =>
    (
      await execa(process.execPath, [packagePath("dist/oms.cjs"), "status", ...flags], {
        cwd: repo,
        env: { HOME: tempFolder() },
      })
    ).stdout;
  const { tickets } = JSON.parse(await status("--json"));
  expect(tickets.map(({ issue }) => issue)).toEqual(Array.from({ length: 33 }, (_, index) => index + 1));
  expect(await status()).toContain("3 ended before these");
  expect(await status("--ticket", "issue-2")).toContain("Issue 2");
});
