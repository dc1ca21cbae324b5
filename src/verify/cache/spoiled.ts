import { statfsSync } from "node:fs";
import type { Outcome, Sandbox } from "../../sandbox/sandbox.ts";
import type { Context } from "../context.ts";

const MIN_FREE_BYTES = 100 * 1024 ** 2;
const KILLED = 137;
const SHORTAGE =
  /\bE(NOSPC|DQUOT|NOMEM|[MN]FILE|IO)\b|No space left|quota exceeded|Cannot allocate|out of memory|Too many open files|Resource temporarily unavailable|Input\/output error/i;
/** An installer may leave out an optional package that it could not download, and succeed. */
const NETWORK_FAULT = /\b(EAI_AGAIN|ENOTFOUND|ECONN(RESET|REFUSED)|ETIMEDOUT)\b|name resolution|Could not resolve host/;

/**
 * Watches all the commands of an install, which may go on after a failure. If one of them may have lacked disk, memory,
 * time or the network, the install says something about the machine and must not be stored.
 */
export function watchMachine(context: Context): { context: Context; wasSpoiled(): boolean } {
  let isSpoiled = false;
  const run: Sandbox["run"] = async (request) => {
    const outcome = await context.sandbox.run(request);
    const { bavail, bsize } = statfsSync(context.store.scratch);
    const lostNetwork = request.network === true && NETWORK_FAULT.test(outcome.output);
    isSpoiled ||= showsShortage(outcome) || lostNetwork || bavail * bsize < MIN_FREE_BYTES;
    return outcome;
  };
  return { context: { ...context, sandbox: { ...context.sandbox, run } }, wasSpoiled: () => isSpoiled };
}

function showsShortage({ exit, ended, output }: Outcome): boolean {
  return ended !== null || exit === KILLED || SHORTAGE.test(output);
}
