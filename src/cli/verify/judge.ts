import { relative } from "node:path";
import { describeWish } from "../../campaign/checks/wishes.ts";
import type { ReportedFinding } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { packagePath } from "../../platform/package.ts";
import { oneLine } from "../../platform/text.ts";
import { verifierFolder } from "../../runtime/paths.ts";
import { probeSandbox } from "../../sandbox/bubblewrap.ts";
import { NO_SANDBOX, unconfined } from "../../sandbox/unconfined.ts";
import { TrustNeeded } from "../../verify/access/gate.ts";
import { Grants } from "../../verify/access/grants.ts";
import { Store } from "../../verify/cache/store.ts";
import { createVerifier } from "../../verify/verifier.ts";
import { dropEditableFromPath } from "../../workspace/editable.ts";
import { findRepository } from "../../workspace/repository.ts";
import { describeFailure } from "../fail.ts";
import { ensureWritable, writeReport } from "../report-file.ts";
import { type Change, findChange } from "./change.ts";
import { Progress } from "./progress.ts";
import { type Options, type Result, resultOf } from "./result.ts";
import { judgeChange } from "./verdict.ts";

const ERROR_LINE = /error|ERR|not found|No such|No module|Missing|cannot|failed/i;

const WITHOUT_SANDBOX = "To run the checks unconfined instead, as in a container or on macOS, add --no-sandbox.";

export interface Judged {
  /** Null when an error came before the change was known. */
  change: Change | null;
  result: Result;
}

/** Judges the change in the repository that holds `cwd`. It throws nothing, and prints only progress. */
export async function judge(options: Options, cwd: string): Promise<Judged> {
  const progress = new Progress(process.stderr);
  let change: Change | null = null;
  let result: Result;
  try {
    if (options.report) ensureWritable(options.report);
    const repository = findRepository(cwd);
    dropEditableFromPath(repository.root);
    const folder = verifierFolder(repository);
    result = await Store.during(folder, async (store) => {
      change = await findChange(repository, options, store);
      if (options.sandbox) await requireSandbox();
      const logs = new Map<string, string>();
      const grants = new Grants(repository.root);
      const verifier = createVerifier({
        gitDir: repository.commonDir,
        objects: change.base.git.objectFolder,
        checkout: repository.root,
        folder,
        store,
        plan: change.plan,
        trust: { grants, ownFiles: options.ref ? "untracked" : "ignored" },
        fresh: options.fresh ?? false,
        ...(!options.sandbox && { sandbox: unconfined }),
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
      const judged = await judgeChange(verifier, change, options, relative(repository.root, cwd)).catch(askForTrust);
      if (!options.sandbox && !judged.verification) judged.caveats.push(NO_SANDBOX);
      if (options.report)
        writeReport(options.report, await (await import("./report.ts")).reportHtml(change, judged, options, logs));
      return judged;
    });
  } catch (error) {
    result = resultOf("error", { problems: [{ text: errorLine(error), places: [] }] });
  }
  progress.end();
  return { change, result };
}

/** Running without a sandbox is the user's choice, so it is offered and never fallen back on. */
async function requireSandbox(): Promise<void> {
  if (process.platform !== "linux") throw new OmsError("The sandbox, bubblewrap, needs Linux.", WITHOUT_SANDBOX);
  await probeSandbox().catch((error) => {
    if (!(error instanceof OmsError)) throw error;
    const [fix = "", ...steps] = error.fix.split("\n");
    const manual = `See ${packagePath("docs", "troubleshooting.md")}`;
    const advice = steps.length > 0 ? `It needs user namespaces. ${manual}` : fix;
    throw new OmsError(error.problem, `${advice.replace(/\.?$/, ".")} ${WITHOUT_SANDBOX}`);
  });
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
export function errorLine(error: unknown): string {
  if (!(error instanceof OmsError)) {
    const isBug = !(error instanceof Error && "syscall" in error);
    return isBug ? describeFailure(error) : oneLine(describeFailure(error).replace("\n", ". "), 2000);
  }
  const [cause = "", ...details] = error.problem.split("\n");
  const reported = details.filter((line) => ERROR_LINE.test(line));
  const detail = (reported.length > 0 ? reported.slice(0, 3) : details.slice(-3)).join(" ");
  return oneLine(`${oneLine(`${cause} ${detail}`, 700).replace(/[.:]?$/, ".")} ${error.fix}`, 2000);
}
