import { findTicket } from "../campaign/state.ts";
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
}

export async function status({ json, watch, ticket, report }: StatusOptions): Promise<void> {
  const reader = new StatusReader(findRepository(process.cwd()));
  if (watch) {
    if (!process.stdout.isTTY)
      throw new OmsError("--watch needs a terminal.", "In a script, poll `oms status --json`.");
    await (await import("../status/board.ts")).watchBoard(reader, false);
  } else if (ticket !== undefined || report !== undefined) {
    await showEvidence(reader, ticket, report);
  } else {
    printStatus(json ?? false);
  }
}

async function showEvidence(reader: StatusReader, key: string | undefined, file: string | undefined): Promise<void> {
  const state = reader.wholeState();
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
