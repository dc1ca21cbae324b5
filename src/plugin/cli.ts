import { Command, CommanderError, Option } from "commander";
import { codeOf, messageOf, OmsError } from "../platform/errors.ts";
import { packageVersion } from "../platform/package.ts";
import { printable } from "../platform/text.ts";
import { HOST_NAMES, type HostName } from "./hosts/host.ts";
import { HOSTS, hostNamed } from "./hosts/index.ts";
import { checkHosts, hostsWithPlugin } from "./install/doctor.ts";
import { chooseLanguage, LANGUAGES, type Language, say } from "./install/messages.ts";
import { setup, uninstall } from "./install/setup.ts";

interface Options {
  host?: HostName;
  lang?: Language;
  project?: boolean;
  json?: boolean;
  help?: boolean;
  version?: boolean;
}

/** Runs `oh-my-snow`, and returns its exit code: 1 for a failure, 2 for wrong usage. */
export async function runPluginCli(args: string[]): Promise<number> {
  try {
    const program = new Command()
      .argument("[command]")
      .addOption(new Option("--host <name>").choices(HOST_NAMES))
      .addOption(new Option("--lang <language>").choices(LANGUAGES))
      .option("--project")
      .option("--json")
      .option("-v, --version")
      .helpOption(false)
      .option("-h, --help")
      .configureOutput({ outputError: () => {} })
      .exitOverride()
      .parse(args, { from: "user" });
    const options = program.opts<Options>();
    chooseLanguage(options.lang);
    return await run(options.help ? "help" : options.version ? "version" : (program.args[0] ?? "help"), options);
  } catch (error) {
    if (error instanceof CommanderError) return wrongUsage(error.message);
    if (!(error instanceof OmsError) && !codeOf(error)) throw error;
    console.error(printable(messageOf(error)));
    return 1;
  }
}

async function run(command: string, options: Options): Promise<number> {
  const host = HOSTS[options.host ?? "snow"];
  switch (command) {
    case "setup":
      return show(setup(host, process.cwd(), options.project ?? false));
    case "uninstall":
      return show(uninstall(host, process.cwd()));
    case "doctor":
      return doctor(options);
    case "mcp": {
      const { serve } = await import("./mcp/server.ts");
      await serve((host.name === "claude" && process.env.CLAUDE_PROJECT_DIR) || process.cwd(), hostNamed(host.name));
      return 0;
    }
    case "version":
      return show([packageVersion()]);
    case "help":
      return show([say("help")]);
    default:
      return wrongUsage(say("unknownCommand", { command }));
  }
}

async function doctor({ host, json }: Options): Promise<number> {
  const hosts = host ? [HOSTS[host]] : hostsWithPlugin();
  const checks = await checkHosts(hosts.length > 0 ? hosts : [HOSTS.snow], process.cwd());
  const lines = checks.map(
    ({ name, status, detail, fix }) => `${say(status)} ${name}: ${detail}${fix && `\n     ${fix}`}`,
  );
  show(json ? [JSON.stringify({ checks })] : lines);
  return checks.some(({ status }) => status === "fail") ? 1 : 0;
}

function show(lines: readonly string[]): number {
  console.log(printable(lines.join("\n")));
  return 0;
}

function wrongUsage(problem: string): number {
  console.error(printable(`${problem}\n${say("seeHelp")}`));
  return 2;
}
