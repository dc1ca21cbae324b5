import { rmSync, writeFileSync } from "node:fs";
import type { Order } from "../campaign/events.ts";
import type { Boundary } from "../campaign/steps.ts";
import { OmsError } from "../platform/errors.ts";
import type { CampaignLoop } from "../runtime/campaign-loop.ts";

/** Runs the campaign loop for one caller at a time. Both the model's tools and routine wakes call it. */
export class Router {
  private turn: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(
    private readonly loop: CampaignLoop,
    private readonly advancingFile: string,
  ) {
    rmSync(advancingFile, { force: true });
  }

  get isBusy(): boolean {
    return this.waiting > 0;
  }

  /** `prepare` runs when its turn has come, so its order is made from the state that it will meet. */
  advance(prepare: () => Promise<Order | null> = async () => null): Promise<Boundary> {
    this.waiting++;
    const result = this.turn.then(async () => {
      try {
        const order = await prepare();
        this.markAdvancing();
        const refused = order && this.loop.order(order);
        if (refused) throw new OmsError(refused, "Tell the operator.");
        return await this.loop.advance();
      } finally {
        this.waiting--;
        rmSync(this.advancingFile, { force: true });
      }
    });
    this.turn = result.catch(() => {});
    return result;
  }

  private markAdvancing(): void {
    try {
      writeFileSync(this.advancingFile, "");
    } catch {
      // Without it there is at worst one wake too many.
    }
  }
}
