import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { packageVersion } from "../../platform/package.ts";
import { EXIT_CODES, type Options } from "./result.ts";

const USAGE_ERROR = 2;
const MAX_ARGUMENT_CHARS = 4096;

/** Returns the exit code. The verifier is loaded only once the arguments are known to be good. */
export async function runVerifyProgram(args: string[]): Promise<number> {
  const program = new Command("oms-verify")
    .description(
      "Judges a change by its base's own checks, in a sandbox and with the existing tests sealed. It uses no model, and changes nothing in the checkout.",
    )
    .argument("[REF]", "a commit or branch (default: the working tree, untracked files included)", word)
    .option("--base <REF>", "judge against where the change left REF (default: the default branch)", word)
    .option("--json", "print the result as one JSON object")
    .option("--unseal <GLOB>", "let these existing tests change; may be repeated", (glob, globs: string[] = []) => [
      ...globs,
      word(glob),
    ])
    .option("--approve", "accept changed checks and setup, and code that no test check reaches")
    .option(
      "--trust",
      "grant what the base's files ask for from outside the repository, and remember it for this clone",
    )
    .option("--accept <ID>", "settle the one question with this id; may be repeated", (id, ids: string[] = []) => [
      ...ids,
      findingId(id),
    ])
    .option("--fresh", "read no cache and take no shortcut")
    .option("--require-proof", "fail unless the proof level is proven or not_needed")
    .option("--report <FILE>", "write the evidence as one HTML page", word)
    .option("--no-sandbox", "run the checks unconfined, in copies: for a container, macOS, or code that you trust")
    .addOption(
      new Option("--format <NAME>", "print the result for a CI system, or as Markdown")
        .choices(["github", "gitlab", "markdown"])
        .conflicts("json"),
    )
    .addOption(
      new Option("--hook <EVENT>", "serve as the Stop hook of Claude Code or Codex, or as Git's pre-push hook")
        .choices(["stop", "pre-push"])
        .conflicts(["json", "format"]),
    )
    .version(packageVersion(), "-v, --version")
    .addHelpText("after", "\nExit codes: 0 pass, 1 fail, 2 wrong usage, 3 ask, 4 could not run.")
    .showHelpAfterError("Run `oms-verify --help` for the options.")
    .allowExcessArguments()
    .exitOverride();
  try {
    program.parse(args, { from: "user" });
    const { hook } = program.opts<Options>();
    // Git gives a pre-push hook the remote's name and address.
    if (program.args.length > (hook === "pre-push" ? 2 : hook ? 0 : 1)) program.error("error: too many arguments");
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return 0;
    // From a Stop hook, exit code 2 would send the agent back to work, at every stop.
    return /--hook[ =]stop\b/.test(args.join(" ")) ? EXIT_CODES.error : USAGE_ERROR;
  }
  const options: Options = { unseal: [], accept: [], sandbox: true, ...program.opts<Partial<Options>>() };
  if (options.hook === "stop") return (await import("./hooks/stop.ts")).answerStop(options);
  if (options.hook === "pre-push") return (await import("./hooks/pre-push.ts")).answerPrePush(options);
  return (await import("./run.ts")).run({ ...options, ref: program.args[0] });
}

/** An empty argument is usually a shell variable that was never set, and must not stand for the default. */
function word(value: string): string {
  if (value.trim() !== "" && value.length <= MAX_ARGUMENT_CHARS) return value;
  throw new InvalidArgumentError(`It must have 1 to ${MAX_ARGUMENT_CHARS} characters.`);
}

function findingId(value: string): string {
  if (/^[\da-f]{16}$/i.test(value)) return value.toLowerCase();
  throw new InvalidArgumentError("It must be the id of a finding, which has 16 hexadecimal digits.");
}
