// Makes a live queue's journal as long as months of work would: a real ticket's events, again and again under new names.
import { eventSchema } from "../../../src/campaign/events.ts";
import { campaignReducer } from "../../../src/campaign/evolve.ts";
import { archivePrefix, decideArchive } from "../../../src/campaign/queue/archive.ts";
import { Journal } from "../../../src/journal/journal.ts";

/** Above any issue that the loopback GitHub has. */
const FIRST_NUMBER = 1000;

/** `story` is every event of the finished ticket `key`. Each copy's worker makes more tool calls, up to `length` events. */
function retold(story, key, number, length) {
  const renamed = JSON.stringify(story)
    .replaceAll(key, `issue-${number}`)
    .replace(/"job":"([^"]+)"/g, `"job":"$1-${number}"`);
  const events = JSON.parse(renamed).map(({ seq, at, ...event }) => event);
  Object.assign(events[0].issue, { number, labelEvent: number });
  const reported = events.findIndex(({ type }) => type === "worker.reported");
  const action = events.findLast(({ type, job }) => type === "job.active" && job === events[reported].job);
  return events.toSpliced(reported, 0, ...Array(Math.max(0, length - events.length)).fill(action));
}

export function lengthenQueue(paths, key, { tickets, events }) {
  const journal = new Journal({ ...paths, reducer: campaignReducer });
  const all = [...journal.events()];
  const jobs = new Set(
    all.filter(({ type, ticket }) => type === "job.requested" && ticket === key).map(({ job }) => job),
  );
  const story = all.filter((event) => event.key === key || event.ticket === key || jobs.has(event.job));
  for (let count = 1; count < tickets; count++) {
    const number = FIRST_NUMBER + count;
    const length = Math.ceil((events - journal.count()) / (tickets - count));
    const copy = retold(story, key, number, length);
    if (count === 1) for (const event of copy) eventSchema.parse(event);
    journal.transact(() => copy.map((event, index) => ({ key: `filler:${number}:${index}`, event })));
    // The campaign's own rule says what leaves the state.
    journal.transact(({ campaign, seq }) => {
      const event = decideArchive(campaign);
      return event ? [{ key: archivePrefix(campaign) + (seq + 1), event }] : [];
    });
  }
  journal.close();
}
