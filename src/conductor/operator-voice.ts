import { OmsError } from "../platform/errors.ts";

/** What the operator has typed in this turn. The conductor is a model, so an order counts only with their words behind it. */
export class OperatorVoice {
  private message: { words: string; seq: number; turnsLeft: number } | null = null;
  private inTurn = false;

  /** `words` is empty for a wake. `seq` is the journal's length at that moment. */
  onPrompt(words: string, seq: number): void {
    // A message typed during a turn is announced at once, but may not be read until the next.
    if (words) this.message = { words, seq, turnsLeft: this.inTurn ? 2 : 1 };
    this.inTurn = true;
  }

  onTurnEnd(): void {
    if (this.message && --this.message.turnsLeft === 0) this.message = null;
    this.inTurn = false;
  }

  /** Their words, if they typed them when the journal held at least `sinceSeq` events. */
  words(sinceSeq = 0): string {
    if (!this.message || this.message.seq < sinceSeq) {
      throw new OmsError(
        "Refused: the operator has not typed this. A wake is not the operator.",
        "Ask them, and wait for their message.",
      );
    }
    this.message.turnsLeft = 1;
    return this.message.words;
  }
}
