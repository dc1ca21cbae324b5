/** What the invariants remember of earlier events. */
export class History {
  tickets = new Map();
  nonces = new Map();
  baselinePlans = new Map();
  mayUnseal = new Set();
  /** The subjects of questions that got any answer, and of those that got a yes. */
  answered = new Set();
  agreed = new Set();
  polls = [];
  awaitsPlan = false;
  mayPush = false;
  /** The plan in force as JSON, the last proposal, and whether the operator has an unsettled wish about the checks. */
  plan = null;
  proposal = null;
  disputed = false;
  noticed = new Set();
  isAnswered = false;
  hasCandidate = false;

  /** `standing` are the rulings that outlast a campaign. */
  constructor(standing = []) {
    for (const id of standing) for (const ids of [this.answered, this.agreed]) ids.add(id);
  }

  ticket(key) {
    if (!this.tickets.has(key)) this.tickets.set(key, { started: 0, attempts: 0, followUps: 0, results: new Set() });
    return this.tickets.get(key);
  }

  subjectsAgreedBy({ type, id, agreed }, { campaign }) {
    return type === "question.answered" && agreed ? campaign.questions.find((one) => one.id === id).subjects : [];
  }

  add(event, before, after) {
    const ticket = this.ticket(event.ticket ?? before.campaign?.jobs.find(({ id }) => id === event.job)?.ticket);
    ticket.results.add(event.type);
    const plan = JSON.stringify(after.campaign.plan);
    if (this.plan !== plan) for (const { results } of this.tickets.values()) results.delete("grade.given");
    this.plan = plan;
    switch (event.type) {
      case "baseline.recorded":
        this.baselinePlans.set(event.baseline.commit, plan);
        break;
      case "candidate.verified":
        ticket.verifiedPlan = plan;
        break;
      case "checks.proposed":
        this.proposal = event.proposal;
        break;
      case "checks.disputed":
        this.disputed = true;
        break;
      case "campaign.accepted":
        this.awaitsPlan = event.approvePlan && event.label === null;
        this.mayPush = event.push === "allowed";
        break;
      case "job.bound":
        this.nonces.set(event.job, event.nonce);
        break;
      case "attempt.started": {
        const { engine, followUp, ground } = event;
        if (engine) ticket[followUp ? "followUps" : "attempts"]++;
        ticket.started++;
        Object.assign(ticket, {
          engine,
          commit: engine ? null : ground.start,
          files: ground.start,
          results: new Set(),
        });
        break;
      }
      case "work.saved":
      case "worker.reported":
        ticket.files = event.files;
        break;
      case "answer.given":
        this.isAnswered = true;
        break;
      case "job.noticed":
        for (const fault of event.noticed) this.noticed.add(fault);
        break;
      case "candidate.committed":
        this.hasCandidate = true;
        ticket.files = ticket.commit = event.commit;
        break;
      case "candidate.delivered":
        ticket.delivered = event.commit;
        break;
      case "follow_up.prepared":
        ticket.refused = event.refused;
        break;
      case "follow_up.answered":
        ticket.commit = ticket.delivered;
        break;
      case "ticket.landed":
      case "candidate.integrated":
        ticket.landed = event.commit;
        break;
      case "ticket.ended":
        ticket.done = event.outcome === "done";
        break;
      case "ticket.replanned": {
        const { phase } = before.campaign.tickets.find(({ key }) => key === event.ticket);
        if ((phase.resume ?? phase).name === "working") ticket.files = event.files ?? ticket.files;
        Object.assign(ticket, { attempts: 0, followUps: 0 });
        ticket.results.delete("advice.given");
        break;
      }
      case "advice.given":
        // A split leaves the goal's own attempts behind.
        if (after.campaign.tickets.length > before.campaign.tickets.length) ticket.started = 0;
        break;
      case "ticket.revived":
        this.ticket(event.key).edits = event.edits;
        break;
      case "issue.notified":
        ticket.notified = true;
        break;
      case "unseal.requested":
        for (const path of event.request.paths) this.mayUnseal.add(path);
        break;
      case "queue.polled":
        this.polls.push(event.result);
        break;
      case "question.answered": {
        const { kind, subjects } = before.campaign.questions.find(({ id }) => id === event.id);
        for (const id of subjects) this.answered.add(id);
        for (const id of this.subjectsAgreedBy(event, before)) this.agreed.add(id);
        if (kind === "checks" || kind === "proposal") this.disputed = false;
        if (kind === "push") this.mayPush = event.agreed;
        if (kind === "plan") this.awaitsPlan = !event.agreed;
      }
    }
  }
}
