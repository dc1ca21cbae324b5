import { Command, CommanderError, Option } from "commander";
import { packageVersion } from "../platform/package.ts";
import type { DoctorOptions } from "./doctor.ts";
import type { GoalOptions } from "./goal.ts";
import type { StatusOptions } from "./status.ts";

const USAGE_ERROR = 2;
/** These belong to the plugin's own binary, so the help names them apart from the commands. */
const PLUGIN_ALIASES = ["setup", "uninstall", "version"];

export async function runProgram(args: string[]): Promise<void> {
  if (PLUGIN_ALIASES.includes(args[0] ?? "")) {
    process.exitCode = await (await import("../plugin/cli.ts")).runPluginCli(args);
    return;
  }
  (await import("../workspace/editable.ts")).dropEditableFromPath(process.cwd());
  const program = new Command("oms")
    .description(
      "Turns a goal into a verified branch, with your Claude Code and Codex subscriptions.\n\n" +
        "With no command, it opens the conductor in tmux, or resumes the campaign. Detaching stops all work.",
    )
    .version(packageVersion(), "-v, --version")
    .helpCommand(false)
    .addHelpText(
      "after",
      "\nThe plugin for Snow CLI and Claude Code: `oms setup` installs it, and `oms uninstall` removes it.\n" +
        "Add `--host claude` for Claude Code. `oh-my-snow help` has the rest.",
    )
    .showHelpAfterError("Run `oms --help` for the commands.")
    .exitOverride();
  const only = (flags: string, description: string, others: string[]): Option =>
    new Option(flags, description).conflicts(others);
  program
    .addOption(only("--goal <text>", "start with this goal, or queue it behind the one that runs", ["goalFile"]))
    .option("--goal-file <file>", "the same, with the goal in a file")
    .option("--follow-up", "with either: build on the last goal's result")
    .addOption(only("--run [id]", "run a goal's result in a throw-away checkout", ["goal", "goalFile", "followUp"]))
    .hook("preSubcommand", () => {
      if (Object.keys(program.opts()).length > 0)
        program.error("error: a goal or --run cannot be combined with a command");
    });
  // With an action of its own, the program would take a mistyped command for an argument.
  if (/^--(goal|follow-up|run)/.test(args[0] ?? ""))
    program.action(async (options: GoalOptions & { run?: string | true }) => {
      if (options.run) return (await import("./run-result.ts")).runResult(options.run);
      if ((options.goal ?? options.goalFile) === undefined) program.error("error: --follow-up needs a goal");
      await (await import("./start.ts")).start(options);
    });
  program
    .command("status")
    .description("show the goal, its tickets, what needs you, and how to review the result")
    .addOption(only("--json", "print it as JSON", ["watch", "ticket", "report"]))
    .addOption(only("--watch", "show the live board; q leaves", ["ticket", "report"]))
    .addOption(only("--ticket <key>", "show one ticket's criteria, attempts, checks and grades", ["report"]))
    .option("--report <file>", "write all the evidence as one HTML page")
    .addOption(only("--history [id]", "list past goals with their branches, or show the one with this id", ["watch"]))
    .action(async (options: StatusOptions) => (await import("./status.ts")).status(options));
  program
    .command("doctor")
    .description("check this machine, the logins and the repository, offline")
    .option("--json", "print the checks as JSON")
    .option("--deep", "verify the journal from its first event, and not from its checkpoint")
    .addOption(only("--leftovers", "list old worktrees, refs and caches, and say which can go", ["deep", "clean"]))
    .addOption(only("--clean", "remove those that hold no unmerged work", ["deep"]))
    .action(async (options: DoctorOptions & { leftovers?: boolean; clean?: boolean }) =>
      options.leftovers || options.clean
        ? (await import("./leftovers.ts")).leftovers(options)
        : (await import("./doctor.ts")).doctor(options),
    );
  program
    .command("stop")
    .description("end the campaign for good; its branches, worktrees and evidence are kept")
    .action(async () => (await import("./stop.ts")).stop());
  try {
    await (args.length === 0
      ? (await import("./start.ts")).start()
      : program.parseAsync(args[0] === "help" ? [...args.slice(1), "--help"] : args, { from: "user" }));
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_ERROR;
  }
}
