// What a sandbox is given besides its checkout, as digests for the cache keys.
import { sha256 } from "../../platform/digest.ts";
import { packageVersion } from "../../platform/package.ts";
import { historyOf } from "../../workspace/history.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { toolchainDigest } from "./toolchain.ts";

/** All that set-up gets. The toolchains are looked at once in each call of the verifier. */
export function setupSurroundings({ plan, sandbox, store, tools, grantsDigest }: Context): string {
  const { PATH = "" } = tools.env;
  const toolchains = store.once(["toolchains", PATH, tools.readPaths], () => toolchainDigest(PATH, tools.readPaths));
  return sha256(
    JSON.stringify([packageVersion(), sandbox.note, plan.env, tools.env, tools.homeFiles, toolchains, grantsDigest]),
  );
}

/** Of all that Git tells a command about its commit: the message, the history, the tags and the branches. */
export async function historyDigest({ base }: Context, tree: Tree): Promise<string> {
  return sha256((await historyOf(tree.git, tree.commit, tree.id, base ?? tree.commit)).stream);
}

/** All that a check gets, apart from the install. */
export function checkSurroundings(context: Context): string {
  // These decide how a run is judged, and not how it goes.
  const { checks, knownFailures, maxParallel, proof, format, protected: sealed, ...settings } = context.plan;
  return sha256(JSON.stringify([setupSurroundings(context), settings, context.copies.digest, context.supplies]));
}
