import { relative } from "node:path";
import { describeWish } from "../../campaign/checks/wishes.ts";
import type { ReportedFinding } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { packagePath } from "../../platform/package.ts";
import { oneLine } from "../../platform/text.ts";
import { verifierFolder } from "../../runtime/paths.ts";
import { TrustNeeded } from "../../verify/access/gate.ts";
import { Grants } from "../../verify/access/grants.ts";
import { Store } from "../../verify/cache/store.ts";
import { createVerifier } from "../../verify/verifier.ts";
import { dropEditableFromPath } from "../../workspace/editable.ts";
import { findRepository } from "../../workspace/repository.ts";
import { describeFailure } from "../fail.ts";
import { ensureWritable, writeReport } from "../report-file.ts";
import { type Change, findChange } from "./change.ts";
import { jsonOf, textOf } from "./output.ts";
import { Progress } from "./progress.ts";
import { EXIT_CODES, type Options, type Result, resultOf } from "./result.ts";
import { judgeChange } from "./verdict.ts";

const ERROR_LINE = /error|ERR|not found|No such|No module|Missing|cannot|failed/i;

/** Judges the change, prints the result and returns the exit code. */
export async function run(options: Options): Promise<number> {
  const progress = new Progress(process.stderr);
  let change: Change | null = null;
  let result: Result;
  try {
    if (process.platform !== "linux")
      throw new OmsError("The checks run under bubblewrap, which needs Linux.", "Use WSL 2, a VM or a container.");
    if (options.report) ensureWritable(options.report);
    const repository = findRepository(process.cwd());
    dropEditableFromPath(repository.root);
    const folder = verifierFolder(repository);
    result = await Store.during(folder, async (store) => {
      change = await findChange(repository, options, store);
      const logs = new Map<string, string>();
      const grants = new Grants(repository.root);
      const verifier = createVerifier({
        gitDir: repository.commonDir,
        objects: change.base.git.objectFolder,
        checkout: repository.root,
        folder,
        plan: change.plan,
        trust: { grants, ownFiles: options.ref ? "untracked" : "ignored" },
        fresh: options.fresh ?? false,
        saveEvidence(text) {
          logs.set(sha256(text), text);
          return sha256(text);
        },
        onProgress: (line) => progress.step(line),
      });
      for (const wish of options.trust ? await verifier.wishes(change.base.commit) : []) {
        grants.add([wish.id]);
        console.error(`Granted in this clone: ${describeWish(wish)}`);
      }
      progress.say(`Verifying ${change.title}`);
      const judged = await judgeChange(verifier, change, options, relative(repository.root, process.cwd())).catch(
        askForTrust,
      );
      if (options.report)
        writeReport(options.report, await (await import("./report.ts")).reportHtml(change, judged, options, logs));
      return judged;
    });
  } catch (error) {
    result = resultOf("error", { problems: [{ text: errorLine(error), places: [] }] });
  }
  progress.end();
  if (options.json) console.log(JSON.stringify(jsonOf(change, result, options), null, 2));
  if (result.verdict === "error") console.error(result.problems[0]?.text);
  else if (change && !options.json) console.log(textOf(change, result, options, process.stdout));
  return EXIT_CODES[result.verdict];
}

function askForTrust(error: unknown): Result {
  if (!(error instanceof TrustNeeded)) throw error;
  // These have no grant, since only `--trust` settles them.
  const findings = error.wishes.map((wish): ReportedFinding => {
    const message = `The repository asks for ${describeWish(wish)}.`;
    return { id: wish.id, kind: "trust_needed", outcome: "ask", message, places: [], grant: null };
  });
  const problems = findings.map(({ message }) => ({ text: message, places: [] }));
  const advice = error.refusal ? [`Set-up failed without that: ${error.refusal}`] : [];
  return resultOf("ask", { findings, problems, advice, needs: { unseal: [], approve: false, trust: true } });
}

/** The cause and the fix on one line. Of a log in the cause, the first line that reports an error is kept. */
function errorLine(error: unknown): string {
  if (!(error instanceof OmsError)) {
    const isBug = !(error instanceof Error && "syscall" in error);
    return isBug ? describeFailure(error) : oneLine(describeFailure(error).replace("\n", ". "), 2000);
  }
  const [cause = "", ...details] = error.problem.split("\n");
  const reported = details.filter((line) => ERROR_LINE.test(line));
  const detail = (reported.length > 0 ? reported.slice(0, 3) : details.slice(-3)).join(" ");
  const [fix = "", ...steps] = error.fix.split("\n");
  const manual = steps.length > 0 ? `see ${packagePath("docs", "oms-verify.md")}` : "";
  return oneLine(`${oneLine(`${cause} ${detail}`, 700).replace(/[.:]?$/, ".")} ${fix} ${manual}`, 2000);
}
