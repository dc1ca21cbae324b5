// The Stop hook of Claude Code and Codex. It runs at the end of every turn, and both hosts take the same answer.
import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { sha256 } from "../../../platform/digest.ts";
import { OmsError } from "../../../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../../../platform/files.ts";
import { parseJson } from "../../../platform/text.ts";
import { Store } from "../../../verify/cache/store.ts";
import { findBase } from "../../../workspace/base.ts";
import { dropEditableFromPath } from "../../../workspace/editable.ts";
import { Git } from "../../../workspace/git.ts";
import { headCommit } from "../../../workspace/operator.ts";
import { findRepository, type Repository, verifierFolder } from "../../../workspace/repository.ts";
import { findChange } from "../change.ts";
import { errorLine, judge } from "../judge.ts";
import { EXIT_CODES, type Options } from "../result.ts";
import { readHookInput } from "./input.ts";
import { answerTo, FIRST_STOP, lastStopSchema, type StopAnswer } from "./stop-answer.ts";

const payloadSchema = z.object({
  cwd: z.string().optional(),
  transcript_path: z.string().nullish(),
  /** Whether the agent is working on because a Stop hook sent it back. */
  stop_hook_active: z.boolean().default(false),
});
type Payload = z.infer<typeof payloadSchema>;

/** Hosts read the answer only after exit code 0. Whatever goes wrong lets the agent stop, and is told to the person. */
export async function answerStop(options: Options): Promise<number> {
  let payload: Payload;
  try {
    payload = await readPayload();
  } catch (error) {
    console.error(errorLine(error));
    return EXIT_CODES.error;
  }
  const answer = await judgeStop(payload, options).catch(
    (error): StopAnswer => ({ systemMessage: `OMS could not verify this work. ${errorLine(error)}` }),
  );
  if (answer) console.log(JSON.stringify(answer));
  return 0;
}

async function readPayload(): Promise<Payload> {
  const { data } = payloadSchema.safeParse(parseJson(await readHookInput()));
  if (data) return data;
  throw new OmsError("The input is not the JSON of a Stop hook.", "Name this command under Stop in the agent's hooks.");
}

/** Null when there is nothing to say. */
async function judgeStop(payload: Payload, given: Options): Promise<StopAnswer | null> {
  const cwd = realpathSync(payload.cwd ?? ".");
  const repository = findRepository(cwd);
  dropEditableFromPath(repository.root);
  const base = given.base ?? (await baseOfSession(repository, payload));
  const options = { ...given, ...(base && { base }) };
  const folder = verifierFolder(repository);
  const subject = await Store.during(folder, async (store) => {
    const { base, candidate, plan } = await findChange(repository, options, store);
    return candidate.id === base.id ? null : sha256(JSON.stringify([candidate.id, plan, given]));
  });
  if (subject === null) return null;

  const file = join(folder, "stops", sha256(repository.root).slice(0, 32));
  const last = lastStopSchema.safeParse(parseJson(readIfPresent(file) ?? "")).data ?? FIRST_STOP;
  if (last.subject === subject) return last.reminder ? { systemMessage: last.reminder } : null;
  const { result } = await judge(options, cwd);
  const { answer, next } = answerTo(result, options, payload.stop_hook_active ? last : { ...last, sentBack: 0 });
  // An error, such as a registry that is down, may be over by the next stop.
  if (result.verdict !== "error") writeAtomic(file, JSON.stringify({ ...next, subject }));
  return answer;
}

/**
 * On a default branch that has no remote, the usual base is HEAD, so an agent that commits would never be judged.
 * The base is then the commit that HEAD was when the session's transcript began.
 */
async function baseOfSession(repository: Repository, { transcript_path }: Payload): Promise<string | null> {
  const startedMs = transcript_path && statSync(transcript_path, { throwIfNoEntry: false })?.birthtimeMs;
  if (!startedMs) return null;
  const git = new Git(repository.gitDir);
  const { from } = await findBase(git, await headCommit(repository), true);
  if (from !== (await git.optional(["symbolic-ref", "--quiet", "--short", "HEAD"]))) return null;
  const started = new Date(startedMs).toISOString().replace(/\.\d+/, "");
  return git.optional(["rev-parse", "--verify", "--quiet", `refs/heads/${from}@{${started}}`]);
}
