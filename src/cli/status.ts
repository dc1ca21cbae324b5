import { findTicket, type State } from "../campaign/state.ts";
import { OmsError } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";
import { StatusReader } from "../status/read.ts";
import { evidenceFolders, findRepository } from "../workspace/repository.ts";
import { printStatus } from "./print-status.ts";
import { writeReport } from "./report-file.ts";

export interface StatusOptions {
  json?: boolean;
  watch?: boolean;
  ticket?: string;
  report?: string;
  history?: string | true;
}

export async function status({ json = false, watch, ticket, report, history }: StatusOptions): Promise<void> {
  const reader = new StatusReader(findRepository(process.cwd()));
  if (watch) {
    if (!process.stdout.isTTY)
      throw new OmsError("--watch needs a terminal.", "In a script, poll `oms status --json`.");
    return (await import("./board.ts")).runBoard(reader);
  }
  const wantsEvidence = ticket !== undefined || report !== undefined;
  if (history === true) {
    if (wantsEvidence) throw new OmsError("That needs one campaign's id.", "`oms status --history` lists them.");
    return (await import("./history.ts")).printHistory(reader, json);
  }
  const state = history === undefined ? reader.state() : reader.stateOf(history);
  if (wantsEvidence) await showEvidence(reader, reader.wholeState(state), ticket, report);
  else printStatus(json, reader, state);
}

async function showEvidence(
  reader: StatusReader,
  state: State,
  key: string | undefined,
  file: string | undefined,
): Promise<void> {
  const { campaign } = state;
  const view = reader.status(Date.now(), state).campaign;
  if (!campaign || !view) throw new OmsError("There is no campaign yet.", "Run `oms` to give it a goal.");
  const [{ Git }, { Evidence }] = await Promise.all([import("../workspace/git.ts"), import("../journal/evidence.ts")]);
  const sources = {
    git: new Git(reader.repository.commonDir),
    evidence: new Evidence(evidenceFolders(reader.repository)),
  };
  if (file !== undefined) {
    const html = await (await import("../status/report.ts")).reportHtml(campaign, view, sources, Date.now());
    writeReport(file, html);
    console.log(`Wrote ${file}`);
    return;
  }
  const ticket = findTicket(campaign, key ?? null);
  if (!ticket)
    throw new OmsError(
      `There is no ticket ${key}.`,
      `The tickets are: ${campaign.tickets.map((one) => one.key).join(", ")}`,
    );
  const { storyOf, storyText } = await import("../status/story.ts");
  console.log(printable(storyText(await storyOf(ticket, sources))));
}
