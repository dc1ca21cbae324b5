// What the verifier takes and gives. These go into journals, so this file does no I/O and a field, once released, stays.
import { z } from "zod";
import { limits } from "./fields.ts";

export const checkKindSchema = z.enum(["test", "lint", "types", "build"]);
export type CheckKind = z.infer<typeof checkKindSchema>;

const checkSchema = z.object({
  name: z.string(),
  run: z.string(),
  timeoutSeconds: z.number(),
  /** The folder in which it runs, from the root. Left out for the root. */
  cwd: z.string().optional(),
  /** Guessed from the name when it is left out. */
  kind: checkKindSchema.optional(),
  /** Globs of code that the operator says this check tests, beside what OMS can see. */
  covers: z.array(z.string()).optional(),
  /** Only the manifests name it, and the CI that tests its project does not run it. So it may have been broken for years. */
  isOutsideCi: z.boolean().optional(),
});
export type Check = z.infer<typeof checkSchema>;

export const PROOF_MODES = ["gate", "report", "off"] as const;

/** The kinds of finding that a repository may accept once and for all. */
export const ACCEPTABLE_KINDS = [
  "expectation_changed",
  "test_edited",
  "sealed_file_added",
  "checks_changed",
  "still_failing",
  "flaky",
  "uncovered",
  "uncounted_tests",
  "stopped_early",
] as const;

export const planSchema = z.object({
  /** Has the network. Null for none. */
  setup: z.string().nullable(),
  checks: z.array(checkSchema),
  /** Globs that the operator added to the detected set. */
  protected: z.array(z.string()),
  format: z.string().nullable(),
  env: z.record(z.string(), z.string()),
  copy: z.array(z.string()),
  forwardPorts: z.array(z.number()),
  /** Variables that checks get from the environment in which OMS runs. Their values are never journaled. */
  passEnv: z.array(z.string()).optional(),
  /** Paths from the operator's home folder that checks may read. */
  readHome: z.array(z.string()).optional(),
  /** Failure ids: "<check>" for a whole check, "<check>: <test>" for one test. */
  knownFailures: z.array(z.string()),
  /** Kinds of finding that are notes in this repository, and no question. */
  accept: z.array(z.string()).optional(),
  maxParallel: z.number(),
  /** Left out, it is `gate`. It has no default here, so that a plan without it keeps its digest. */
  proof: z.enum(PROOF_MODES).optional(),
  /** Steps of the repository's CI that OMS leaves out. `reason` completes "it …". */
  notRun: z.array(z.object({ step: z.string(), reason: z.string() })).optional(),
  /** Only those that the operator set. */
  limits,
});
export type Plan = z.infer<typeof planSchema>;

const checkResultSchema = z.object({
  name: z.string(),
  run: z.enum(["base", "sealed", "candidate"]),
  ok: z.boolean(),
  /** Null when the check was ended. */
  exit: z.number().nullable(),
  durationMs: z.number(),
  /** Null where no census is possible. */
  counts: z.object({ passed: z.number(), failed: z.number(), skipped: z.number() }).nullable(),
  /** Evidence digest of the redacted log. */
  log: z.string(),
  /** Set when the result is that of an earlier run on the same files. Only a baseline is reused. */
  reused: z.boolean().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/** Something that the base's checks want and the sandbox keeps from them. */
const needSchema = z.object({
  kind: z.enum(["file", "output", "variable", "home", "port", "network"]),
  /** A path, a variable's name, a port or a host. Never a value. */
  name: z.string(),
  /** Whether a second run went better with it. */
  confirmed: z.boolean(),
  /** Whether it may hold a secret. */
  sensitive: z.boolean(),
  /** What to add to a list in `.oms.json`. Null when no setting would do. */
  setting: z
    .object({
      key: z.enum(["copy", "pass_env", "read_home", "forward_ports", "known_failures"]),
      values: z.array(z.union([z.string(), z.number()])),
    })
    .nullable(),
});
export type Need = z.infer<typeof needSchema>;

export const baselineSchema = z.object({
  commit: z.string(),
  checks: z.array(checkResultSchema),
  /** Failure ids, less the plan's known failures. */
  failures: z.array(z.string()),
  /** The failing part of the logs, for a model or a person. */
  excerpt: z.string(),
  /** Why `setup` or a check could not start at all. A human is needed before any worker. */
  cannotStart: z.string().nullable(),
  /** Toolchains whose version is not the one that the repository pins. They are looked for only after a failure. */
  otherVersions: z.array(z.string()).optional(),
  /** What is missing in the sandbox and may cause the failures. The operator is asked before any worker starts. */
  needs: z.array(needSchema).optional(),
  /** A `.oms.json` that meets those needs. The path is from the checkout's root. */
  settingsFile: z.string().optional(),
});
export type Baseline = z.infer<typeof baselineSchema>;

const placeSchema = z.object({
  path: z.string(),
  line: z.number().nullable(),
  /** The problem that lies here. */
  problem: z.string().optional(),
});
export type Place = z.infer<typeof placeSchema>;

const lineSchema = z.object({ path: z.string(), line: z.number() });

const flagSchema = lineSchema.extend({
  kind: z.enum(["suppression", "test_detection", "special_case", "no_assertion", "weakened_test", "skipped_test"]),
  /** One sentence. */
  text: z.string(),
});
export type Flag = z.infer<typeof flagSchema>;

/** How far the tests notice a change. It is evidence beside the verdict, and never changes it. */
const proofSchema = z.object({
  level: z.enum(["proven", "partial", "unproven", "not_needed"]),
  /** The tests that fail without the change and pass with it, as failure ids. */
  redGreen: z.array(z.string()),
  /** New tests that pass without the change too. */
  alreadyGreen: z.array(z.string()).optional(),
  /** With `unproven`: why a test may have gone from red to green unseen. The change is then not to blame. */
  undecided: z.string().optional(),
  /**
   * Changed lines that were altered with the tests staying green. `tried` is a sentence that says how, and `patch` does it.
   * A place that stands for several lines, such as a function that never runs, lists them in `lines`.
   */
  unnoticed: z.array(
    lineSchema.extend({ tried: z.string(), patch: z.string().optional(), lines: z.array(z.number()).optional() }),
  ),
  flags: z.array(flagSchema),
  /** Changed source that was not tried, with a sentence that says why. No `lines` means the whole file's change. */
  untried: z.array(z.object({ path: z.string(), lines: z.array(z.number()), reason: z.string() })),
  /** How many changed lines were tried, noticed or not. */
  triedLines: z.number(),
  /** How many mutants were tried. */
  mutants: z.number().optional(),
  durationMs: z.number(),
});
export type Proof = z.infer<typeof proofSchema>;

/** A finding as every view shows it. `grant` is the kind of permission that would settle it. */
const findingSchema = z.object({
  id: z.string(),
  kind: z.string(),
  outcome: z.enum(["fail", "ask", "note"]),
  message: z.string(),
  places: z.array(placeSchema),
  grant: z.enum(["unseal", "approve", "waive", "flake"]).nullable(),
});
export type ReportedFinding = z.infer<typeof findingSchema>;

const currentSchema = z.object({
  commit: z.string(),
  tree: z.string(),
  planDigest: z.string(),
  /** Any but `pass` and `fail` waits for the operator. Verifying again with their answer gives pass or fail. */
  verdict: z.enum(["pass", "fail", "needs_approval", "flaky", "uncovered"]),
  checks: z.array(checkResultSchema),
  /** Failures first, then questions, then notes. Earlier releases journaled none. */
  findings: z.array(findingSchema).optional(),
  /** One sentence for each reason that the verdict is not pass. */
  problems: z.array(z.string()),
  places: z.array(placeSchema).optional(),
  /** With `fail`: the failure ids of the tests and checks that are to blame. */
  failed: z.array(z.string()).optional(),
  excerpt: z.string(),
  /** Every change to a sealed path. */
  sealedChanges: z.array(
    z.object({
      path: z.string(),
      change: z.enum(["added", "modified", "deleted"]),
      unsealed: z.boolean(),
      /** An existing test file that keeps all that it had. */
      onlyAdds: z.boolean().optional(),
    }),
  ),
  /** Until it is approved: the changed check commands or configuration. `id` names exactly this change. */
  approval: z.object({ id: z.string(), diff: z.string() }).nullable(),
  /** With `flaky`: the failure ids that failed once and passed once. */
  flaky: z.array(z.string()),
  /**
   * The changed code that no test reached. `id` names exactly these files, and is approved like a change.
   * A pass has this when that was approved. For another gap in the tests it has no paths, and `id` is the finding's.
   */
  uncovered: z.object({ id: z.string(), paths: z.array(z.string()) }).optional(),
  /** The limits of a pass that its reader must know, such as tests with no census. Every ending shows them. */
  caveats: z.array(z.string()).optional(),
  /** For a pass, unless the plan turns proof off. */
  proof: proofSchema.optional(),
  /** What limits this evidence, such as a check with no census. */
  notes: z.array(z.string()),
});
export type Verification = z.infer<typeof currentSchema>;

const names = z.array(z.string());

/** Earlier releases journaled the new tests beside the proof, or with no proof at all. Those lists become notes. */
export const verificationSchema = currentSchema
  .extend({ redGreen: z.object({ red: names, green: names }).nullish() })
  .transform(({ redGreen, ...verification }): Verification => {
    const note = (what: string, tests: string[] = []): string[] =>
      tests.length > 0 ? [`New tests that ${what}: ${tests.join(", ")}`] : [];
    const earlier = [...note("fail on the base", redGreen?.red), ...note("pass on the base too", redGreen?.green)];
    return { ...verification, notes: [...verification.notes, ...earlier] };
  });

export interface VerifyRequest {
  /** The commit whose tests are sealed. */
  base: string;
  candidate: string;
  /** Commits that are not the candidate's doing, beside the base. The secret scan leaves their history out. */
  scanned?: readonly string[];
  /** Existing test files that may change or go. */
  unsealed: readonly string[];
  /** Failure ids that the operator waived. */
  waived: readonly string[];
  /** Failure ids that the operator called known flakes: one pass in two runs is enough. */
  knownFlakes: readonly string[];
  /** Approval ids that the operator accepted. */
  approved: readonly string[];
  /** Ids of findings that the operator accepted, one by one. */
  accepted?: readonly string[];
  /** Kinds of finding that are accepted. The verifier takes them from the plan. */
  acceptedKinds?: readonly string[];
  /** Grants every approval, whatever its id. */
  approveAll?: boolean;
  /** A person is reviewing the change. An edited test, or a failure that the base has too, is then a question for them. */
  isReview?: boolean;
  /** Fails a change whose proof is neither proven nor not needed. */
  requireProof?: boolean;
  /** For one part of a split goal: what already fails on the base may go on failing. */
  tolerateBaseFailures: boolean;
  /** Checks that came with the change. They must pass, and count as having looked at it. */
  gained?: Plan;
  /** For a caller that reads only the verdict. */
  skipProof?: boolean;
}
