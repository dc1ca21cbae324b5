import { existsSync } from "node:fs";
import { type Campaign, liveCampaign } from "../campaign/state.ts";
import { messageOf } from "../platform/errors.ts";
import { giveOrder } from "../runtime/campaign-loop.ts";
import type { CampaignJournal } from "../runtime/facts.ts";
import { openFacts, openJournal, openServices } from "../runtime/services.ts";
import { keepHouse } from "../watchdog/housekeeping.ts";
import { findRepository, journalPaths, type Repository } from "../workspace/repository.ts";
import { endSession, repairIfDamaged } from "./repair.ts";

const NOTHING = "No campaign is running, so there is nothing to stop.";

export async function stop(): Promise<void> {
  const repository = findRepository(process.cwd());
  if (!Object.values(journalPaths(repository)).some((path) => existsSync(path))) return console.log(NOTHING);
  // Typed in the session itself, this process would otherwise go down with it before the stop was recorded.
  process.on("SIGHUP", () => {});
  const inside = process.env.OMS_ROOT === `${repository.root}/`;
  // The work stops even when the journal cannot take another event.
  if (!inside) await endSession(repository);
  await repairIfDamaged(repository);
  const journal = openJournal(repository);
  const facts = openFacts(repository, journal);
  facts.drain();
  const campaign = liveCampaign(journal.state());
  if (campaign) giveOrder(journal, { type: "campaign.stopped", words: "oms stop" });
  if (campaign?.rules.sharedQueue) await releaseClaims(repository, journal, campaign);
  console.log(
    campaign ? "Stopped. Its branches, worktrees and evidence are kept. Run `oms` for a new campaign." : NOTHING,
  );
  if (inside) await endSession(repository);
  await keepHouse({ repository, facts });
}

async function releaseClaims(repository: Repository, journal: CampaignJournal, { remote }: Campaign): Promise<void> {
  if (!remote) return;
  try {
    const [{ Claims }, { connect }] = await Promise.all([
      import("../observer/claims.ts"),
      import("../github/client.ts"),
    ]);
    await new Claims(openServices(repository, "stop", journal)).settle(await connect(remote));
  } catch (error) {
    console.error(`Its claims on GitHub could not be released, and will expire by themselves: ${messageOf(error)}`);
  }
}
