// A script may be copied before it runs, and it is the original that says what the copy does.
import { posix } from "node:path";
import type { Files } from "../ecosystems/ecosystem.ts";
import { fromRoot } from "./named-files.ts";
import { type Command, pathFrom, UNKNOWN } from "./script.ts";
import { operandsOf } from "./wrappers.ts";

const COPIES = /^(cp|mv|ln|install|rsync)$/;
const FILTERS = /^(cat|sed|tr|envsubst)$/;

export class Copies {
  private readonly made: { copy: string; original: string }[] = [];

  constructor(private readonly files: Files) {}

  record({
    words: [program = "", ...args],
    cwd,
    stdin,
    stdout,
  }: Partial<Command> & Pick<Command, "words" | "cwd">): void {
    const sources = [...operandsOf(args), ...(stdin ? [stdin] : [])].map((word) => pathFrom(cwd, word));
    const target = COPIES.test(program) ? sources.pop() : FILTERS.test(program) && stdout && pathFrom(cwd, stdout);
    if (!target) return;
    // The target is either the copy or the folder that gets it.
    for (const original of sources)
      this.made.push({ copy: target, original }, { copy: `${target}/${posix.basename(original)}`, original });
  }

  /** The path of the repository's file of which `word` names a copy, or else the word itself. */
  originalOf(word: string, cwd: string): string {
    const path = pathFrom(cwd, word);
    const originals = this.made.flatMap(({ copy, original }) =>
      `${path}/`.startsWith(`${copy}/`) ? original + path.slice(copy.length) : [],
    );
    return originals.findLast((one) => this.files.read(fromRoot(one) ?? UNKNOWN) !== "") ?? word;
  }
}
