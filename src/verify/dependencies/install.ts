import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Installer } from "../../ecosystems/install.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import { OmsError } from "../../platform/errors.ts";
import { forceFolder, isDirectPath } from "../../platform/folders.ts";
import { redact } from "../../platform/redact.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import { TrustNeeded } from "../access/gate.ts";
import type { Registry, RegistrySettings } from "../access/registry.ts";
import type { Context } from "../context.ts";
import { endingOf, endsOf } from "../gather/logs.ts";
import type { Workbench } from "../workbench.ts";
import { inFolder, partsOf, stepsOf } from "./steps.ts";

const SETUP_TIMEOUT_SECONDS = 3600;
const REFUSED =
  /^.*(\bE?40[1347]\b|unauthori[sz]ed|authenticat|ECONNREFUSED|connection refused|no matching distribution).*/im;
const FULL_DISK = /\bENOSPC\b|No space left on device/;
const NO_CONNECTION =
  /\b(EAI_AGAIN|ENOTFOUND|ECONNRESET|ECONNREFUSED|ETIMEDOUT|E(NET|HOST)UNREACH|E50[234])\b|failure in name resolution|Could ?n[o']t (resolve (host|proxy)|connect to server)|dial tcp.*: /;

/** What to do about a set-up that the machine stopped. Null when nothing shows that it did. */
function outageAdvice(output: string): string | null {
  if (FULL_DISK.test(output)) return "The disk is full. Free some space, then try again.";
  return [NO_CONNECTION, ...collect(({ install }) => install?.outage)].some((sign) => sign.test(output))
    ? "Setup could not reach its registry, which is no fault of the checks or the change. Check the network, the proxy and the registry's address, then try again."
    : null;
}

/** `setup` failed on the manifests that it was given. */
export class SetupFailure extends OmsError {
  constructor(
    command: string,
    outcome: Outcome,
    readonly output: string,
  ) {
    super(
      `Setup (${command}) ${endingOf(outcome)}:\n${endsOf(output)}`,
      outageAdvice(output) ?? 'Correct the manifests, or name a command that works as "setup" in .oms.json.',
    );
  }

  /** Whether the network or the disk failed, and not the manifests. */
  override get isOutage(): boolean {
    return outageAdvice(this.output) !== null;
  }

  get lacksNetwork(): boolean {
    return this.isOutage && !FULL_DISK.test(this.output);
  }
}

/** The files that stand in for a registry, by their paths in each of a bench's places. */
export type Borrowed = Record<"tmp" | "work", Map<string, string | Buffer>>;

export interface Setup {
  command: string;
  /** Each package manager, with its folder and its own words in the command. */
  installs: { installer: Installer; folder: string; words: string }[];
  /** Whether it is nothing but package managers' own install commands. */
  standard: boolean;
}

export function parseSetup(command: string): Setup {
  const parts = partsOf(command);
  const installs = parts.flatMap(({ command, folder }) =>
    INSTALLERS.flatMap((installer) => {
      const words = command.match(installer.command)?.[0];
      return words === undefined ? [] : [{ installer, folder, words }];
    }),
  );
  const rests = parts.map((part) =>
    INSTALLERS.reduce((text, installer) => text.replace(installer.command, ""), part.command),
  );
  return { command, installs, standard: /^[\s&]*$/.test(rests.join("")) };
}

/** Runs commands that have the network, on one bench and with one download cache. */
export class Installation {
  private readonly registry: Registry;

  constructor(
    private readonly context: Context,
    private readonly bench: Workbench,
    private readonly manifests: Texts,
    /** With these, no command has the network. The bench must be new, so that no link leads them astray. */
    private readonly borrowed?: Borrowed,
  ) {
    this.registry = context.registry(manifests, bench.tree);
    for (const place of ["tmp", "work"] as const) {
      for (const [path, content] of borrowed?.[place] ?? []) {
        mkdirSync(dirname(join(bench.places[place], path)), { recursive: true });
        writeFileSync(join(bench.places[place], path), content);
      }
    }
  }

  /** Whether packages are fetched by a command of its own, which runs none of their code. */
  get downloadsFirst(): boolean {
    return !this.borrowed && (this.registry.secret !== null || this.context.isSetupOffline);
  }

  /** Credentials serve only to fill the download cache. `setup` itself, and so every install script, has none. */
  async install({ command }: Setup, onStart?: () => void): Promise<void> {
    const steps = stepsOf(command, INSTALLERS, this.manifests);
    const { secret, open } = this.registry;
    if (this.downloadsFirst) {
      for (const { installer, folder } of steps)
        if (installer.download)
          await this.run(installer.download(within(this.manifests, folder)), secret ?? open, folder, true);
      // Package managers run install scripts only for what they have just put in place.
      await this.run("find . -name node_modules -prune -exec rm -rf {} + && git checkout -q -- .", open);
    }
    onStart?.();
    for (const part of partsOf(command))
      this.require(inFolder(part.folder, part.command), await this.run(part.command, open, part.folder));
  }

  async finish({ command }: Setup): Promise<void> {
    for (const { installer, folder } of stepsOf(command, INSTALLERS, this.manifests))
      if (installer.finish) await this.run(installer.finish, this.registry.open, folder);
  }

  /** An outage is thrown, or it would be cached. Any other failure is returned, since the check may not need what failed. */
  async prefetch(commands: readonly string[]): Promise<string[]> {
    const problems: string[] = [];
    for (const command of commands) {
      const outcome = await this.run(command, this.registry.open);
      const failure = this.failureOf(command, outcome);
      if (failure.isOutage && (outcome.exit !== 0 || /^\W*ERROR\b/m.test(outcome.output))) throw failure;
      if (outcome.exit !== 0) problems.push(failure.problem);
    }
    return problems;
  }

  async relock(command: string, mayLogIn = true): Promise<void> {
    this.require(command, await this.run(command, this.settingsFor(mayLogIn)));
  }

  /** With `isDownload` the command runs no package's code, so it may log in, and has the network where set-up has none. */
  async resolve(command: string, folder: string, isDownload: boolean): Promise<void> {
    const outcome = await this.run(command, this.settingsFor(isDownload), folder, isDownload);
    if (outcome.exit !== 0) throw this.failureOf(command, outcome);
  }

  /** Runs a command for what it prints. An outage is thrown, so that it is not taken for an answer. */
  async ask(command: string, folder: string, mayLogIn: boolean): Promise<Pick<Outcome, "exit" | "output">> {
    const outcome = await this.run(command, this.settingsFor(mayLogIn), folder);
    const failure = this.failureOf(command, outcome);
    if (outcome.exit !== 0 && failure.isOutage) throw failure;
    return { exit: outcome.exit, output: failure.output };
  }

  private settingsFor(mayLogIn: boolean): RegistrySettings {
    return (mayLogIn && this.registry.secret) || this.registry.open;
  }

  private require(command: string, outcome: Outcome): void {
    if (outcome.exit === 0) return;
    // Most repositories install without the operator's logins, so those are asked for only after a refusal.
    const { unanswered, askingTree } = this.context;
    const isBase = this.bench.tree.differences(askingTree).length === 0;
    const failure = this.failureOf(command, outcome);
    const refusal = failure.output.match(REFUSED)?.[0];
    throw unanswered.length > 0 && isBase && refusal ? new TrustNeeded(unanswered, refusal) : failure;
  }

  private failureOf(command: string, outcome: Outcome): SetupFailure {
    return new SetupFailure(
      command,
      outcome,
      this.context.redact(redact(outcome.output.slice(-100_000), this.registry.credentials)),
    );
  }

  private async run(command: string, settings: RegistrySettings, folder = ".", isDownload = false): Promise<Outcome> {
    const files = combine(({ install }) =>
      install?.files?.(within(this.manifests, folder), join(this.bench.inside.work, folder)),
    );
    for (const [name, text] of Object.entries(files)) {
      // An earlier command may have left a link there.
      rmSync(join(this.bench.places.tmp, name), { recursive: true, force: true });
      writeFileSync(join(this.bench.places.tmp, name), text);
    }
    const { home } = this.bench.places;
    const { tmp } = this.bench.inside;
    for (const [path, content] of Object.entries(settings.files)) {
      if (path.includes("/")) forceFolder(home, dirname(path));
      rmSync(join(home, path), { recursive: true, force: true });
      writeFileSync(join(home, path), `${content}\n`);
    }
    const { setup, env: planEnv } = this.context.plan;
    const given = { tmp, command: setup ?? "", manifests: this.manifests };
    const env = { ...settings.env, ...combine(({ install }) => install?.env?.(given)), ...planEnv };
    const network = !this.borrowed && (isDownload || !this.context.isSetupOffline);
    try {
      return await this.bench.run(inFolder(folder, command), {
        env,
        network,
        forwardPorts: network ? this.registry.ports : [],
        readPaths: this.registry.readPaths,
        timeoutSeconds: SETUP_TIMEOUT_SECONDS,
      });
    } finally {
      const kept = collect(({ install }) => install?.registryFiles?.filter(({ isKept }) => isKept));
      const spent = Object.keys(settings.files).filter(
        (path) => !kept.some((file) => file.path === path) || settings !== this.registry.open,
      );
      for (const path of spent)
        if (isDirectPath(home, path)) rmSync(join(home, path), { recursive: true, force: true });
    }
  }
}
