import type { VerifyRequest } from "../campaign/verification.ts";
import { Tree } from "../workspace/tree.ts";
import type { Context } from "./context.ts";
import { SetupFailure } from "./dependencies/install.ts";
import { baseRuns } from "./gather/baseline.ts";
import { approvalFor } from "./seal/configuration.ts";
import { sealOf } from "./seal/seal.ts";

/** What the seal makes of a candidate, before any check runs on it. */
export interface Preview {
  /** Sealed files in which an existing test was changed or removed. */
  edited: string[];
  /** Every changed test file that the sealed run would restore or leave out. */
  withheld: string[];
  /** Those of `withheld` that the base lacks. */
  added: string[];
  /** The files that change the checks or the setup, and the id that approves them. */
  configuration: string[];
  approval: string | null;
}

export async function preview(context: Context, request: VerifyRequest): Promise<Preview> {
  const [base, candidate] = await Promise.all([
    Tree.read(context.git, request.base),
    Tree.read(context.git, request.candidate),
  ]);
  const runs = await baseRuns(context, base);
  if (runs instanceof SetupFailure) throw runs;
  const reported = new Set(runs.flatMap(({ census }) => census?.tests.map(({ file }) => file) ?? []));
  const { broken, withheld, configuration } = await sealOf(context, base, candidate, request.unsealed, [...reported]);
  return {
    edited: broken,
    withheld,
    added: withheld.filter((path) => !base.files.has(path)),
    configuration: [...new Set(configuration.map(({ path }) => path))],
    approval: configuration.length > 0 ? (await approvalFor(configuration, base, candidate)).id : null,
  };
}
