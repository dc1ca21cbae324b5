// A whole campaign on the shipped binary, attended through a terminal as an operator would attend it.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import pty from "node-pty";
import { campaignReducer } from "../../../src/campaign/evolve.ts";
import { conductorNeedsHuman } from "../../../src/campaign/job/retries.ts";
import { QUESTIONS } from "../../../src/campaign/question/kinds.ts";
import { initialState } from "../../../src/campaign/state.ts";
import { Journal } from "../../../src/journal/journal.ts";
import { readIfPresent } from "../../../src/platform/files.ts";
import { printable } from "../../../src/platform/text.ts";
import { waitFor } from "../../../src/platform/watch.ts";
import { markedProcesses } from "../../../src/tmux/processes.ts";
import { Tmux } from "../../../src/tmux/tmux.ts";
import { findRepository } from "../../../src/workspace/repository.ts";
import { writeTrust } from "./clis.ts";
import { startEndpoint } from "./endpoint.ts";
import { Machine } from "./machine.ts";
import { lettersOf, roleOf, scriptedModels } from "./models.ts";
import { scriptSchema } from "./script.ts";

const KEYS = { F1: "\x1bOP", F2: "\x1bOQ" };

export class Refusal extends Error {}

export class Rehearsal extends Machine {
  /** `intercept(turn, role)` may answer a request in the script's place. `onOutput` gets all that the terminal shows. */
  constructor({
    script,
    intercept = () => {},
    onOutput = () => {},
    size = [120, 40],
    patienceMs = 200_000,
    ...machine
  }) {
    const parsed = script ? scriptSchema.parse(script) : { answers: [], faults: [] };
    super({ ...machine, env: { ...machine.env, ...parsed.env } });
    Object.assign(this, { script: parsed, intercept, onOutput, size, patienceMs });
    this.answers = [...parsed.answers];
    this.faults = parsed.faults.toSorted((one, other) => one.after_events - other.after_events);
    this.operator = { pending: null };
    this.clients = [];
    this.paneIds = new Map();
  }

  /** Runs the script to its end, detaches, and returns the status. */
  async play() {
    await this.begin();
    await this.finish();
    await this.detach();
    return this.status();
  }

  async begin() {
    await this.attach();
    const { campaign } = this.state();
    this.earlierCampaign = campaign?.end ? campaign.id : null;
    await this.giveGoal();
  }

  async giveGoal() {
    const isAccepted = () => ![undefined, this.earlierCampaign].includes(this.state().campaign?.id);
    if (isAccepted()) return;
    const before = this.endpoint.turns.length;
    await this.say(this.script.goal, "accept_goal", this.script.accept);
    const refusal = () =>
      this.turns("conductor", before)
        .map(({ messages }) => messages.findLast(({ role }) => role !== "system"))
        .find(({ failed }) => failed);
    await this.until("the goal to be accepted", () => isAccepted() || refusal());
    if (!isAccepted()) throw new Refusal(refusal().text);
  }

  /** Answers questions and injects faults until the campaign leaves `running` with no scripted answer left. */
  async finish() {
    for (;;) {
      const isFaultDue = () => this.state().seq >= this.faults[0]?.after_events;
      const hasLeftRunning = (state) =>
        state.campaign.end || state.campaign.questions.length > 0 || conductorNeedsHuman(state);
      await this.until(
        "the campaign to end or ask",
        () => isFaultDue() || hasLeftRunning(this.state()),
        this.faults.length > 0 ? 2 : 60,
      );
      if (isFaultDue()) {
        await (this.faults.shift().do === "kill" ? this.kill() : this.detach());
        await this.attach({ awaitGreeting: false });
        continue;
      }
      const { campaign } = this.state();
      if (campaign.end || this.answers.length === 0) return;
      await this.answer(campaign.questions[0], this.answers.shift());
    }
  }

  async answer(question, words) {
    if (!question) {
      await this.say(words, "advance_campaign");
      await this.until("the conductor to recover", () => !conductorNeedsHuman(this.state()));
      return;
    }
    if (QUESTIONS[question.kind].consent) {
      await this.until("OMS's own prompt", async () => (await this.screen("question")).includes(`(${question.id})`));
      await this.typeInPrompt(words);
    } else {
      const order = { kind: "answer", question: question.id, agreed: /^y/i.test(words) };
      await this.say(words, "advance_campaign", { order });
    }
    await this.until(
      "the answer to count",
      () => !this.state().campaign.questions.some(({ id }) => id === question.id),
    );
  }

  async typeInPrompt(words) {
    this.client.write(KEYS.F2);
    await this.until("the prompt to have the focus", async () => (await this.focused()) === "question");
    this.client.write(`${words}\r`);
  }

  /** Types at the conductor, whose scripted model answers those words with this tool call. */
  say(words, tool, input = {}) {
    this.operator.pending = {
      mark: lettersOf(words).slice(0, 30),
      reply: { call: `mcp__oms__${tool}`, input },
    };
    return this.type(words);
  }

  async type(words) {
    // A cursor below the prompt is a dialog's, unless it is on the menu of slash commands.
    const draft = async () => /─\n[❯!]([^─]*)─(?:[^❯]|❯\s\/)*$/.exec(await this.screen())?.[1].replace(/\s/g, "");
    await this.until("the conductor's prompt", async () => (await draft()) !== undefined && this.conductorHasStarted());
    this.client.write(`${KEYS.F1}\x1b[200~${words}\x1b[201~`);
    const end = lettersOf(words).slice(-5);
    const shows = (text) => text && (lettersOf(text).includes(end) || text.includes("[Pasted"));
    await this.until("the words to show", async () => shows(await draft()));
    this.client.write("\r");
  }

  /** Moves down a dialog's choices until the screen matches, and takes that one. */
  async choose(role, wanted) {
    const { id } = (await this.panes()).find((pane) => pane.role === role);
    await this.until(
      `the choice ${wanted}`,
      async () => wanted.test(await this.tmux.screen(id)) || void (await this.tmux.run("send-keys", "-t", id, "Down")),
      1000,
    );
    await this.tmux.run("send-keys", "-t", id, "Enter");
  }

  conductorHasStarted() {
    const listed = join(this.home, ".oms", "repos", basename(this.socket), "conductor", "tools-listed");
    return existsSync(listed);
  }

  /** Runs `oms` in a new terminal. */
  async attach({ awaitGreeting = true, cwd = this.repo, args = [] } = {}) {
    const respond = scriptedModels(this.script, this.operator);
    this.endpoint ??= await startEndpoint(
      this.endpointSocket,
      async (turn) => (await this.intercept(turn, roleOf(turn))) ?? respond(turn),
    );
    const client = this.openTerminal(cwd, [...this.oms, ...args]);
    await this.until("oms to start", () => client.exited || client.output.includes("\x1b[?1049h"));
    if (client.exited) throw new Refusal(printable(client.output).trim());
    if (this.attachedIn !== this.repo) this.socket = (await this.status()).session.socket;
    this.attachedIn = this.repo;
    this.tmux = new Tmux(this.socket);
    if (awaitGreeting)
      await this.until("the conductor's greeting", async () => (await this.screen()).includes("says:"));
  }

  openTerminal(cwd = this.repo, command = this.oms) {
    const [cols, rows] = this.size;
    const client = pty.spawn(command[0], command.slice(1), { cwd, env: this.env, name: this.env.TERM, cols, rows });
    client.output = "";
    client.onData((data) => {
      client.output = (client.output + data).slice(-200_000);
      this.onOutput(data);
    });
    client.onExit(({ exitCode }) => Object.assign(client, { exited: true, exitCode }));
    this.clients.push(client);
    this.client = client;
    return client;
  }

  async detach() {
    await this.tmux.tryRun("detach-client", "-s", "=oms");
    await this.gone();
  }

  /** SIGKILL for every process of the campaign at once, as in a power cut. */
  async kill() {
    const server = Number(readIfPresent(join(this.home, ".oms", "repos", basename(this.socket), "tmux.pid")));
    const isServer = readIfPresent(`/proc/${server}/cmdline`)?.includes(this.socket);
    const pids = [
      ...this.processes(),
      ...(isServer ? [server] : []),
      ...(this.client.exited ? [] : [-this.client.pid]),
    ];
    for (const name of ["SIGSTOP", "SIGKILL"]) for (const pid of pids) signal(pid, name);
    await waitFor(() => this.processes().map((pid) => signal(pid, "SIGKILL")).length === 0, {
      timeoutMs: 30_000,
      everyMs: 10,
    });
    await this.gone();
  }

  /** Moves the repository under its session, which then ends. */
  async move(to) {
    const from = this.repo;
    this.enter(to);
    renameSync(from, to);
    await this.gone();
  }

  /** The operator goes to another checkout, where the next `attach` runs. */
  enter(repo) {
    this.openJournal?.close();
    Object.assign(this, { repo, journalPath: null, openJournal: null });
    writeTrust(this.home, [repo]);
  }

  /** Removes all that this rehearsal has in /tmp, as a cleaner of that folder would. */
  cleanTemp() {
    const mine = readdirSync(dirname(this.socket)).filter((name) => name.startsWith(basename(this.socket)));
    for (const name of mine) rmSync(join(dirname(this.socket), name), { recursive: true, force: true, maxRetries: 5 });
  }

  gone() {
    return this.until(
      "every process to end",
      () => this.clients.every(({ exited }) => exited) && this.processes().length === 0,
      10,
      true,
    );
  }

  /** Every process that this rehearsal's `oms` started in its session. */
  processes() {
    return this.socket ? markedProcesses((variable) => variable.startsWith(`OMS_OWNER=${basename(this.socket)}:`)) : [];
  }

  get journal() {
    this.journalPath ??= join(findRepository(this.repo).runtime, "journal.sqlite");
    if (!this.openJournal && existsSync(this.journalPath))
      this.openJournal = new Journal({ path: this.journalPath, reducer: campaignReducer });
    return this.openJournal;
  }

  state() {
    if (this.journal && existsSync(this.journalPath)) this.lastState = this.journal.state();
    return this.lastState ?? initialState;
  }

  events(type) {
    return [...(this.journal?.events() ?? [])].filter((event) => !type || event.type === type);
  }

  turns(role, from = 0) {
    return this.endpoint.turns.slice(from).filter((turn) => roleOf(turn) === role);
  }

  async panes() {
    return (await this.tmux?.panes().catch(() => [])) ?? [];
  }

  async screen(role = "conductor") {
    // This is polled, so the panes are listed again only when the last one of this role shows nothing.
    const key = `${this.clients.length} ${role}`;
    const shown = this.paneIds.has(key) && (await this.tmux.screen(this.paneIds.get(key)));
    if (shown) return shown;
    const pane = (await this.panes()).find((one) => one.role === role);
    if (!pane) return "";
    this.paneIds.set(key, pane.id);
    return this.tmux.screen(pane.id);
  }

  async focused() {
    const id = await this.tmux.run("display-message", "-p", "-t", "=oms:", "#{pane_id}");
    return (await this.panes()).find((pane) => pane.id === id)?.role;
  }

  /** Fails with all that is on screen once the journal has stood still for too long, or `oms` has gone. */
  async until(what, probe, everyMs = 200, mayExit = false) {
    const settled = async () => {
      if (this.endpoint?.failures.length > 0) throw this.endpoint.failures[0];
      const value = await probe();
      if (!value && !mayExit && this.client?.exited)
        throw new Refusal(`oms ended while waiting for ${what}:\n${printable(this.client.output).slice(-1500)}`);
      return value;
    };
    for (;;) {
      const seq = this.lastState?.seq;
      const value = await waitFor(settled, { timeoutMs: this.patienceMs, everyMs });
      if (value) return value;
      if (seq === this.lastState?.seq) throw new Error(`Gave up waiting for ${what}.\n${await this.diagnosis()}`);
    }
  }

  async diagnosis() {
    const screens = await Promise.all(
      (await this.panes()).map(async ({ id, role }) => `--- ${role}\n${await this.tmux.screen(id)}`),
    );
    const events = this.journal?.recent(15).map((event) => JSON.stringify(event).slice(0, 400)) ?? [];
    const log = readIfPresent(join(dirname(this.journalPath), "oms.log"))?.slice(-3000);
    return [...screens, "--- events", ...events, "--- log", log].join("\n");
  }

  /** Ends what is left, and removes the throw-away HOME. The repository keeps its journal and branches. */
  async close() {
    await this.tmux?.tryRun("kill-server");
    for (const client of this.clients) if (!client.exited) signal(-client.pid, "SIGKILL");
    await waitFor(() => this.processes().map((pid) => signal(pid, "SIGKILL")).length === 0, {
      timeoutMs: 30_000,
      everyMs: 10,
    });
    this.endpoint?.close();
    this.openJournal?.close();
    if (this.socket) {
      this.cleanTemp();
      this.forgetWorktrees();
    }
    this.remove();
  }

  forgetWorktrees() {
    const folder = existsSync(this.repo) && join(findRepository(this.repo).commonDir, "worktrees");
    for (const name of folder && existsSync(folder) ? readdirSync(folder) : []) {
      const pointer = join(folder, name, "gitdir");
      if (existsSync(pointer) && readFileSync(pointer, "utf8").startsWith(this.folder))
        rmSync(join(folder, name), { recursive: true });
    }
  }
}

export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already.
  }
}

/** Empty for a process that has ended. */
export function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
  } catch {
    return "";
  }
}
