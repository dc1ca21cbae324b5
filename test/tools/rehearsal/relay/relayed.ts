// A rehearsal with no script: every model and the operator are played through files.
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { conductorNeedsHuman } from "../../../../src/campaign/job/retries.ts";
import { writeAtomic } from "../../../../src/platform/files.ts";
import { packagePath } from "../../../../src/platform/package.ts";
import { shellWord } from "../../../../src/platform/text.ts";
import { waitFor } from "../../../../src/platform/watch.ts";
import { Tmux } from "../../../../src/tmux/tmux.ts";
import { startEndpoint } from "../endpoint.ts";
import { roleOf } from "../models.ts";
import { Rehearsal } from "../rehearsal.ts";
import { equip, POLL_MS, Relay } from "./relay.ts";
import { Terminal } from "./terminal.ts";

const CAMPAIGN_ROLES = ["conductor", "advisor", "worker", "grader", "reflection"];
const HOST_ROLES = ["lead", "subagent"];
/** The pause between a reply and the next request, or an event and its telling, is shorter than this. */
const QUIET_MS = 8000;
const WAIT_SECONDS = 500;

/** One player takes all that the advisor is asked. Outside a campaign, the lead is the model that can start sub-agents. */
function playerOf(turn) {
  const role = roleOf(turn);
  if (role) return CAMPAIGN_ROLES.includes(role) ? role : "advisor";
  if (turn.tools.length === 0) return null;
  return turn.tools.some((name) => /^(Agent$|subagent-)/.test(name)) ? "lead" : "subagent";
}

export class RelayedRehearsal extends Rehearsal {
  /** `run` is a shell command for the terminal, in place of `oms`. */
  constructor({ relay, run, ...options }) {
    if (existsSync(relay) && readdirSync(relay).length > 0)
      throw new Error(`${relay} is not empty. Give each rehearsal a new folder.`);
    super({ ...options, config: { stall_minutes: 1440, ...options.config } });
    this.command = run ?? "oms";
    this.relay = new Relay(relay, playerOf, run ? HOST_ROLES : CAMPAIGN_ROLES);
    this.desk = join(relay, "operator");
    equip(this.desk, "operator.md", "operate");
    this.terminal = new Terminal(this);
    const built = (name) => [process.execPath, packagePath("dist", `${name}.js`)];
    const programs = { oms: this.oms, "oms-verify": built("oms-verify"), "oh-my-snow": built("oh-my-snow") };
    for (const [name, words] of Object.entries(programs))
      writeFileSync(join(this.bin, name), `#!/bin/sh\nexec ${words.map(shellWord).join(" ")} "$@"\n`, { mode: 0o755 });
  }

  /** Carries out the operator's commands until `end`, and returns the status. */
  async play() {
    this.endpoint = await startEndpoint(this.endpointSocket, this.relay.respond, { keepAlive: true });
    await this.terminal.open(this.command);
    while (!this.hasEnded) {
      if (this.endpoint.failures.length > 0) throw this.endpoint.failures[0];
      const commands = readdirSync(this.desk).filter((name) => name.endsWith(".command"));
      // Commands overlap, so that a long wait holds up no other.
      for (const name of commands.sort()) void this.obey(join(this.desk, name.replace(/\.command$/, "")));
      await sleep(POLL_MS);
    }
    await this.leave();
    return this.status();
  }

  async obey(stem) {
    renameSync(`${stem}.command`, `${stem}.taken`);
    const [, name, text] = /^(\S*)\s?([\s\S]*?)\s*$/.exec(readFileSync(`${stem}.taken`, "utf8"));
    const result = await this.carryOut(name, text).catch((error) => `That failed: ${error.message}`);
    writeAtomic(`${stem}.result`, `${result}\n`);
    this.hasEnded ||= name === "end";
  }

  async carryOut(name, text) {
    const { terminal } = this;
    switch (name) {
      case "say":
        await this.awaitConductor();
        await terminal.press("F1");
        await terminal.type(text);
        break;
      case "answer":
        await terminal.press("F2");
        await terminal.type(text);
        break;
      case "type":
        await terminal.type(text);
        break;
      case "keys":
        for (const key of text.split(/\s+/)) await terminal.press(key);
        break;
      case "screen":
        break;
      case "wait": {
        const outcome = await this.awaitTurn(Number(text) || WAIT_SECONDS);
        return `${await terminal.screen()}\n\n${outcome}`;
      }
      case "shell": {
        const options = { cwd: this.repo, env: this.env, extendEnv: false, stdin: "ignore", all: true, reject: false };
        const { all, exitCode } = await execa("bash", ["-c", text], { ...options, timeout: WAIT_SECONDS * 1000 });
        return `${all}\n[exit ${exitCode}]`;
      }
      case "end":
        return `Requests by role: ${JSON.stringify(this.relay.counts)}`;
      default:
        throw new Error(`There is no command "${name}". README.md lists them.`);
    }
    return terminal.screen();
  }

  async awaitConductor() {
    await this.findSession();
    const isReady = async () => this.conductorHasStarted() && (await this.screen()).includes("❯");
    if (!(await waitFor(isReady, { timeoutMs: 90_000, everyMs: 500 })))
      throw new Error(`The conductor has not started.\n${await this.terminal.screen()}`);
  }

  async findSession() {
    this.socket ??= (await this.status()).session.socket;
    this.tmux ??= new Tmux(this.socket);
  }

  async awaitTurn(seconds) {
    let busyAt = Date.now();
    const isQuiet = () => {
      const state = this.state();
      const { campaign } = state;
      const isRunning = campaign && !campaign.end && campaign.questions.length === 0 && !conductorNeedsHuman(state);
      // Other tickets go on while one asks, and the question must not wait for them.
      const isTalking = [...this.relay.open].some((request) => !campaign || request.startsWith("conductor/"));
      if (isRunning || isTalking) busyAt = Date.now();
      return Date.now() - busyAt > QUIET_MS;
    };
    if (await waitFor(isQuiet, { timeoutMs: seconds * 1000, everyMs: 500 })) return "It is your turn.";
    return `Work is going on. Requests with no reply yet: ${[...this.relay.open].join(", ") || "none"}.`;
  }

  /** Closing the terminal detaches, as it would for a person. */
  async leave() {
    await this.findSession().catch(() => {});
    await this.terminal.close();
    await waitFor(() => this.processes().length === 0, { timeoutMs: 30_000, everyMs: 100 });
  }

  async close() {
    this.relay.end();
    await this.leave();
    await super.close();
  }
}
