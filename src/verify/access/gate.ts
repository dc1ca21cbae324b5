// Whatever a repository's text names outside the repository must pass this gate before it is read.
import { describeWishes, type Wish } from "../../campaign/checks/wishes.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import type { Grants } from "./grants.ts";

/** What a front end knows of the operator's will. With none of it, nothing is granted. */
export interface Trust {
  grants?: Pick<Grants, "has" | "addForCampaign">;
  /** Which files of the checkout are taken for the operator's own. See `ownFilesOf`. */
  ownFiles?: "untracked" | "ignored";
  /** The ids of wishes that the operator refused. Those are withheld, and not asked about again. */
  declined?: readonly string[];
}

/** The operator must answer these wishes before the verifier goes on. */
export class TrustNeeded extends OmsError {
  /** `refusal` is the line by which set-up showed that it may need them. */
  constructor(
    readonly wishes: Wish[],
    readonly refusal?: string,
  ) {
    super(describeWishes(wishes), 'To grant them, run "oms-verify --trust" in the checkout.');
  }
}

export const SETUP = "set-up and its install scripts, which have the network";

export function wishFor(what: string, givenTo: string): Wish {
  return { id: sha256(JSON.stringify([what, givenTo])).slice(0, 32), what, givenTo };
}

export class Gate {
  /** The wishes that were neither granted nor refused, by id. */
  readonly unanswered = new Map<string, Wish>();
  /** Those among them that the repository may well do without. They raise no question until set-up fails. */
  readonly optional = new Set<string>();
  readonly granted = new Set<string>();

  constructor(private readonly trust: Trust) {}

  /** `isOwn` says that the operator named it in a file of their own, which needs no question. */
  allows(wish: Wish, { isOwn = false, isOptional = false } = {}): boolean {
    const { grants, declined = [] } = this.trust;
    const isStored = grants?.has(wish.id) ?? false;
    // A campaign keeps the plan that it began with, so it keeps these too, whatever becomes of the operator's file.
    if (isOwn && !isStored) grants?.addForCampaign([wish.id]);
    if (isOwn || isStored) {
      this.granted.add(wish.id);
      return true;
    }
    if (!declined.includes(wish.id)) this.unanswered.set(wish.id, wish);
    if (isOptional) this.optional.add(wish.id);
    return false;
  }
}
