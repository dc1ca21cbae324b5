import { OmsError } from "../base/errors.ts";

/** What the operator has typed in this turn. The conductor is a model, so an order counts only with their words behind it. */
export class OperatorVoice {
  private message: { words: string; seq: number } | null = null;

  /** `seq` is the journal's length at that moment. */
  hear(words: string, seq: number): void {
    if (words) this.message = { words, seq };
  }

  forget(): void {
    this.message = null;
  }

  /** Their words, if they typed them when the journal held at least `sinceSeq` events. */
  words(sinceSeq = 0): string {
    if (this.message && this.message.seq >= sinceSeq) return this.message.words;
    throw new OmsError(
      "Refused: the operator has not typed this. A wake is not the operator.",
      "Ask them, and wait for their message.",
    );
  }
}
