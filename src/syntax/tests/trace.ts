// What reading a test writes down.
import type { Assertion } from "./assertions.ts";
import type { Helper, Scope, Value } from "./scope.ts";
import { digestOf, LIST, leaf, make, type Term, termsIn } from "./term.ts";

/** A call or an assignment. */
export interface Step {
  key: string;
  term: Term;
  /** A "mock" may put something else in place of the code. An "overwrite" changes a value that the test has got. */
  effect: "mock" | "overwrite" | null;
  /** It only gives a value to a variable, which matters to the tests that read that. */
  isDeclaration: boolean;
  /** The helper or fixture whose step it is, if that runs only for the tests that ask for it. */
  owner?: string;
}

/** Functions that a runner calls unasked. */
const HOOK =
  /^(setUp\w*|setup(_(module|function|class|method))?|asyncSetUp|pytest_\w+|TestMain|init|(exports\.)?mocha\w+)$/;

/** The steps of one test, or those that a file or a suite takes for all of its tests. */
export class Trace {
  readonly steps: Step[] = [];
  readonly assertions: Assertion[] = [];
  /** The written lists in which a value is looked up, each as the keys of its items. */
  readonly searched: string[] = [];
  /** Reading that waits until this scope is complete, since tests run after their suite has been set up. */
  readonly later: (() => void)[] = [];
  readonly helpers: Helper[] = [];
  /** Python's variables outlive the block in which they are set. */
  readonly leaked = new Map<string, Value>();
  private readonly counts: Map<string, number>;

  constructor(
    readonly outer: Trace | null,
    /** Modifiers such as `skip`, its own and those of its suites. */
    readonly modifiers: readonly string[],
    readonly isTest: boolean,
  ) {
    this.counts = new Map(outer?.counts);
  }

  /** Two equal calls give two values, and two equal lists are two lists. This tells them apart. */
  count(term: Term): Term {
    const count = (this.counts.get(term.key) ?? 0) + 1;
    this.counts.set(term.key, count);
    return leaf("token", `${count}`);
  }

  /** Notes that the steps which `read` takes belong to the helper or fixture of this name. */
  within(name: string, read: () => void): void {
    const start = this.steps.length;
    read();
    if (!HOOK.test(name)) for (const step of this.steps.slice(start)) step.owner = name;
  }

  /** Notes a look-up in `collection`, if that is a written list or map, or a set made from a list. */
  search(collection: Term): void {
    const isSet = /^(new Set|(frozen)?set)\b/.test(
      (collection.type === "numbered" ? collection.parts[0] : collection.node)?.text ?? "",
    );
    for (const { type, parts } of isSet ? termsIn([collection]) : [collection])
      if (LIST.test(type) || /^(set|object|dictionary)$/.test(type))
        this.searched.push(parts.map(({ key }) => key).join());
  }

  numbered(term: Term): Term {
    return { ...make("numbered", [term, this.count(term)], term.text), node: term.node };
  }

  step(term: Term, place: Place, effect: Step["effect"] = null): void {
    const key = digestOf(`${place.guard} ${place.awaited !== null} ${term.key}`);
    this.steps.push({ key, term, effect, isDeclaration: place.isDeclaration });
  }
}

/** Where a term is read. */
export interface Place {
  scope: Scope;
  trace: Trace;
  /** The block whose statement it is part of. */
  block: Term;
  /** The conditions, loops and callbacks around it, and the ways out before it. */
  guard: string;
  /** The calls around it in its statement. They decide whether a callback runs, and whether its failure counts. */
  via: string;
  /** How its result is waited for. */
  awaited: "await" | "return" | null;
  isDeclaration: boolean;
  /** It is the callee or the object of a longer chain, or an operand of an assertion. */
  isInner: boolean;
  /** The line of the test's own call, while a helper is being read. */
  line: number | null;
}

export function guarded(place: Place, ...conditions: unknown[]): Place {
  return { ...place, guard: digestOf([place.guard, ...conditions].join(" ")) };
}

/** A call of a Python function that yields runs none of it, which is as good as a mock in its place. */
export function noteIfGenerator(definition: Term, place: Place): void {
  const yields = ({ type, parts }: Term): boolean => type === "yield" || (type !== "function" && parts.some(yields));
  if (/\byield\b/.test(definition.text) && definition.parts.some(yields))
    place.trace.step(leaf("token", "yield"), place, "mock");
}

const EXIT = /^(return|goto|break|continue)(_statement|_expression)$/;
const SKIP = /(^|\.)(skip\w*|Skip\w*|importorskip|xfail|todo|_?exit|Goexit)$/;
const exits = new WeakMap<Term, boolean>();

/** Whether a statement can keep the ones after it from running, without failing the test. */
export function canLeave(term: Term): boolean {
  const known = exits.get(term);
  if (known !== undefined) return known;
  const isSkip =
    term.type === "call" && SKIP.test(term.parts[0]?.text ?? "") && !/^(it|test|describe)\./.test(term.text);
  const result = EXIT.test(term.type) || isSkip || (term.type !== "function" && term.parts.some(canLeave));
  exits.set(term, result);
  return result;
}
