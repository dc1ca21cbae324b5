import { join } from "node:path";
import { type CampaignEvent, eventSchema } from "../campaign/events.ts";
import { campaignReducer } from "../campaign/evolve.ts";
import type { State } from "../campaign/state.ts";
import type { Config } from "../config/config.ts";
import { sessionConfig } from "../config/last-good.ts";
import { Evidence } from "../journal/evidence.ts";
import { Journal } from "../journal/journal.ts";
import { type Log, openLog } from "../platform/log.ts";
import { Tmux } from "../tmux/tmux.ts";
import { Git } from "../workspace/git.ts";
import { evidenceFolders, journalPaths, type Repository, requireInPlace } from "../workspace/repository.ts";
import { type CampaignJournal, Facts } from "./facts.ts";
import { FileInbox } from "./inbox.ts";
import { inboxFolder } from "./paths.ts";

/** What every process in the session works with. */
export interface Services {
  repository: Repository;
  config: Config;
  git: Git;
  tmux: Tmux;
  facts: Facts;
  evidence: Evidence;
  log: Log;
}

export function openJournal(repository: Repository): Journal<State, CampaignEvent> {
  return new Journal({
    ...journalPaths(repository),
    reducer: campaignReducer,
    validate: eventSchema.parse,
    beforeOpen: () => requireInPlace(repository),
  });
}

export function openFacts(repository: Repository, journal: CampaignJournal): Facts {
  return new Facts(journal, new FileInbox(inboxFolder(repository)));
}

export function openServices(repository: Repository, name: string, journal: CampaignJournal): Services {
  return {
    repository,
    config: sessionConfig(repository.home).config,
    git: new Git(repository.gitDir),
    tmux: Tmux.of(repository),
    facts: openFacts(repository, journal),
    evidence: new Evidence(evidenceFolders(repository)),
    log: openLog(join(repository.runtime, "oms.log"), name),
  };
}
