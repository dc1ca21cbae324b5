// Takes in the files of oh-my-snow 0.4. They are also the plugin's own views, so a lost journal comes back this way.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { z } from "zod";
import { OmsError } from "../../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { validateSettings } from "../../platform/settings-file.ts";
import { parseJson } from "../../platform/text.ts";
import { statePath } from "../places.ts";
import {
  handoffSchema,
  ledgerSchema,
  type Progress,
  prdSchema,
  progressSchema,
  requestSchema,
} from "../session/formats.ts";
import { newSession } from "../session/stages.ts";
import type { Handoff, Session, State } from "../session/state.ts";
import { VIEW_FILES } from "./views.ts";

export function readEarlierState(root: string): Pick<State, "session" | "handoff" | "store"> {
  const read = <Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> | null => {
    const path = statePath(root, name);
    const content = readIfPresent(path);
    if (content === null) return null;
    const value = parseJson(content.replace(/^\ufeff/, ""));
    if (value === undefined)
      throw new OmsError(`${path} is not valid JSON. It is untouched.`, "Ask the user to fix or remove it.");
    return validateSettings(path, value, schema);
  };
  const live = read("state.json", progressSchema);
  const saved = read("handoff.json", handoffSchema);
  const review = read("verification-state.json", requestSchema);
  const beside = {
    ledger: read("verification-ledger.json", ledgerSchema)?.entries ?? {},
    review: review && { ...review, witnessed: [] },
    prd: read("prd.json", prdSchema),
    progress: readIfPresent(statePath(root, "progress.txt")),
  };
  const halted = live?.sessionId === saved?.sessionId;
  const session = live && live.stage !== "idle" ? { ...sessionFrom(live), ...beside, halted } : null;
  let handoff: Handoff | null = null;
  if (saved) {
    const { ledger, prd, gitAnchor, ...progress } = saved;
    const own = { ...sessionFrom(progress), ...(session ? {} : beside), ledger: ledger?.entries ?? {}, halted: true };
    handoff = {
      createdAt: saved.createdAt,
      gitAnchor,
      session: session && halted ? session : { ...own, prd: prd ?? own.prd },
    };
  }
  return { session, handoff, store: readStore(root) };
}

function sessionFrom({ stage, ...progress }: Progress): Session {
  return {
    ...newSession("", 0),
    ...progress,
    stage: stage === "idle" ? "planning" : stage === "fixing" ? "executing" : stage,
  };
}

function readStore(root: string): State["store"] {
  const files = existsSync(statePath(root, "store")) ? readdirSync(statePath(root, "store")) : [];
  return files
    .filter((file) => /^[\w-]+\.json$/.test(file))
    .map((file) => ({ mode: file.replace(/\.json$/, ""), json: readFileSync(statePath(root, "store", file), "utf8") }));
}

/** Copies the old files aside, because writing the views overwrites or removes them. */
export function keepOriginals(root: string): void {
  for (const name of VIEW_FILES) {
    const content = readIfPresent(statePath(root, name));
    if (content !== null && !existsSync(statePath(root, "imported", name)))
      writeAtomic(statePath(root, "imported", name), content);
  }
}
