import { OmsError } from "../platform/errors.ts";
import type { Message } from "./attachments.ts";

const KEPT_MESSAGES = 5;

interface Heard extends Message {
  /** The journal's length at that moment. */
  seq: number;
  /** Claude makes prompts of its own, which look typed until its record of them is written. */
  isTyped(): Promise<boolean>;
}

/** What the operator has typed in this turn. The conductor is a model, so an order counts only with their words behind it. */
export class OperatorVoice {
  private current: (Heard & { turnsLeft: number }) | null = null;
  /** The messages that led to no order, which the model may join into a goal. */
  private unused: Heard[] = [];
  private inTurn = false;

  /** `words` is empty for a wake. */
  onPrompt(heard: Heard): void {
    if (heard.words) {
      // A message typed during a turn is announced at once, but may not be read until the next.
      this.current = { ...heard, turnsLeft: this.inTurn ? 2 : 1 };
      this.unused = [...this.unused, heard].slice(-KEPT_MESSAGES);
    }
    this.inTurn = true;
  }

  onTurnEnd(): void {
    if (this.current && --this.current.turnsLeft === 0) this.current = null;
    this.inTurn = false;
  }

  /** Their message, if they typed it when the journal held at least `sinceSeq` events, and the unused ones before it. */
  async take(sinceSeq = 0): Promise<Message & { earlier: Message[] }> {
    const { current } = this;
    if (!current || current.seq < sinceSeq || !(await current.isTyped())) {
      throw new OmsError(
        "Refused: the operator has not typed this. A message from OMS does not count.",
        "Ask them, and wait for their message.",
      );
    }
    current.turnsLeft = 1;
    const { words, typed, images, removed = [] } = current;
    return { words, typed, images, removed, earlier: this.unused.splice(0).slice(0, -1) };
  }

  /** One message can lead to several orders. "Remove @a.md and plan again" must not attach a.md to the second. */
  onRemoved(name: string): void {
    if (this.current) this.current.removed = [...(this.current.removed ?? []), name];
  }
}
