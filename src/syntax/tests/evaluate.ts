// Reads test code as it would run, without running it. Variables give way to their values, a table that is written out
// is unrolled, and the tests' own helpers are read where they are called. Whatever is not understood stays as it is
// written, so it can only match the same code.
import { childOf } from "../parse.ts";
import { type Claim, truthOf } from "./assertions.ts";
import { readCall, readMacro, readMember } from "./calls.ts";
import { type Evaluation, type Host, isAsync, MAX_TEXT_CHARS, NOTHING, rebuilt, unknown } from "./evaluation.ts";
import { IMPORT } from "./modules.ts";
import { ASSIGNMENT, type Helper, isUnscoped, matched, Scope, usageIn, type Value } from "./scope.ts";
import { failsIf, readImport, unrolled } from "./statements.ts";
import { digestOf, leaf, make, stringOf, type Term, termsIn } from "./term.ts";
import { canLeave, guarded, type Place } from "./trace.ts";

/** Assertions that give a promise. Any other need not be returned, as it is from `() => assert(…)`. */
const PROMISING = /resolves|reject|eventually|poll|find(All)?By|Async|\.expect\b(?!\.to\.)/i;
/** The parts that do not always run, or whose failure may be caught. */
const BRANCH = /^(block|\w+_(clause|case)|match_\w+|switch_body)$/;

export class Evaluator implements Evaluation {
  constructor(readonly host: Host) {}

  /** The helpers that are being read, since one may call itself. */
  private readonly active = new Set<Helper>();

  evaluate(term: Term, place: Place): Value {
    this.host.spend();
    const [first = NOTHING, second = NOTHING] = term.parts;
    if (IMPORT.test(term.node?.type ?? "")) return readImport(this, term, place);
    if (ASSIGNMENT.test(term.type)) return this.assign(term, place);
    switch (term.type) {
      case "variable":
        return this.read(term, place);
      case "block":
        return this.block(term, { ...place, scope: new Scope(place.scope) });
      case "declare":
        return this.declare(term, place);
      case "function":
        return this.callback(term, place);
      case "call":
        return readCall(this, term, place);
      case "member":
      case "subscript":
      case "subscript_expression":
        return readMember(this, term, place);
      case "await":
      case "await_expression":
      case "return_statement": {
        const awaited = term.type === "return_statement" ? "return" : "await";
        const parts = term.parts.map((part) => this.evaluate(part, { ...place, awaited }));
        return rebuilt(term, parts);
      }
      case "assert_statement":
        return this.assert(truthOf(this.evaluate(second, { ...place, isInner: true })), term, place);
      case "throw_statement":
      case "raise_statement":
        this.assert({ kind: "failure", operands: [] }, term, place);
        break;
      case "macro_invocation":
        return readMacro(this, term, first, place);
      case "if_statement":
        return failsIf(this, term, place) ?? this.other(term, place);
      case "with_statement":
        if (/^[\w.]*subTest\([^()]*\)$/.test(second.text)) return this.evaluate(term.parts.at(-1) ?? NOTHING, place);
        return this.with(term, place);
      case "for_statement":
      case "for_in_statement":
      case "for_expression":
        return unrolled(this, term, place) ?? this.other(term, place);
    }
    return this.other(term, place);
  }

  /** Reads the statements in `place.scope` itself. */
  block(block: Term, given: Place): Value {
    let place: Place = { ...given, block, via: "", awaited: null, isInner: false };
    const isDeclared = (term: Term): boolean => term.type === "function" && childOf(term.node, "name") !== undefined;
    for (const term of block.parts.filter(isDeclared))
      this.bindHelper(this.host.nameOf(childOf(term.node, "name")?.text ?? ""), term, place);
    const values: Value[] = [];
    for (const statement of block.parts) {
      if (this.host.defines(statement, place) || isDeclared(statement) || statement.isData) continue;
      const value = this.evaluate(statement, place);
      if (value !== NOTHING) values.push(value);
      // Reading a field can run code and throw, as a call can.
      if (/^(member|subscript|binary|comparison|unary|jsx)/.test(statement.type) && value.type !== "assertion")
        place.trace.step(value, place);
      if (canLeave(statement)) place = guarded(place, "after", value.key);
    }
    return make("block", values, "…");
  }

  bindHelper(name: string, term: Term, { scope, trace, block }: Place): void {
    const helper = { name, term, scope, isUsed: false };
    trace.helpers.push(helper);
    scope.set(name, usageIn(block).assigned.has(name) ? unknown(name) : { ...leaf("helper", name), helper });
  }

  /** Reads a function's body with these arguments. Where there are none, its parameters are known by position. */
  enter({ parts: [parameters, body = NOTHING] }: Term, place: Place, given?: readonly (Value | undefined)[]): Value {
    const inner = { ...place, scope: new Scope(place.scope), isInner: false };
    parameters?.parts.forEach((pattern, index) => {
      const isKept = pattern.value === "t" || pattern.value === "self";
      const value = given ? given[index] : isKept ? pattern : leaf("parameter", digestOf(`${place.guard} ${index}`));
      for (const [name, part] of matched(pattern, value, (term) => this.evaluate(term, inner)))
        inner.scope.set(
          name,
          body.type === "block" && usageIn(body).assigned.has(name) ? this.hold(name, part, inner) : part,
        );
    });
    return body.type === "block" ? this.block(body, inner) : this.evaluate(body, { ...inner, awaited: "return" });
  }

  /** The value of a term, except that a function is not read yet. */
  lazily(term: Term, place: Place): Value {
    if (term.type === "function") return { ...term, helper: { name: "", term, scope: place.scope, isUsed: true } };
    const bound = term.type === "variable" ? place.scope.get(term.value) : undefined;
    if (!bound?.helper) return this.evaluate(term, place);
    bound.helper.isUsed = true;
    return bound;
  }

  private read(term: Term, place: Place): Value {
    const value = place.scope.get(term.value) ?? place.trace.leaked.get(term.value);
    if (!value) return term;
    const known = value.helper
      ? this.unlessActive(value.helper, (helper) => this.callback(helper.term, { ...place, scope: helper.scope }))
      : value;
    return known.isData ? known : { ...known, alias: term.value, text: term.text };
  }

  unlessActive(helper: Helper, read: (helper: Helper) => Value): Value {
    helper.isUsed = true;
    if (this.active.has(helper)) return leaf("token", "recursion");
    this.active.add(helper);
    const value = read(helper);
    this.active.delete(helper);
    return value;
  }

  /** Under `with raises(…)`, the block is what is asserted on. */
  private with(term: Term, place: Place): Value {
    const value = this.other(term, place);
    const [, header, body] = value.parts;
    if (body && /raises|warns|assert/i.test(header?.text ?? ""))
      this.assert({ kind: "with", operands: [body] }, value, place);
    return value;
  }

  private callback(term: Term, place: Place): Value {
    const body = this.enter(term, { ...guarded(place, "callback", place.via, isAsync(term)), via: "" });
    // `() => a` and `() => { return a; }` are one function.
    const [only, second] = body.type === "block" ? body.parts : [];
    const result = only?.type === "return_statement" && !second ? (only.parts[1] ?? body) : body;
    return make("callback", [result], term.text.slice(0, MAX_TEXT_CHARS));
  }

  private declare(term: Term, place: Place): Value {
    const [pattern = NOTHING, given] = term.parts;
    const { assigned, mentions } = usageIn(place.block);
    if (given?.type === "function" && pattern.type === "variable" && !assigned.has(pattern.value)) {
      this.bindHelper(pattern.value, given, place);
      return NOTHING;
    }
    const inner = { ...place, isDeclaration: true };
    const value = given && this.evaluate(given, inner);
    for (const [name, part] of matched(pattern, value, (one) => this.evaluate(one, inner))) {
      const isHeld = /^(array|list|object|dictionary|set|composite_literal|array_expression|tuple)/.test(part.type);
      const held = mentions.get(name) === 2 ? ("table" as const) : ("shared" as const);
      const bound =
        isHeld && !part.alias ? { ...part, held, key: make("held", [part, place.trace.count(part)]).key } : part;
      place.scope.set(name, assigned.has(name) ? this.hold(name, bound, inner) : bound);
      const earlier = place.trace.leaked.get(name);
      if (isUnscoped(term))
        place.trace.leaked.set(name, make("either", [earlier ?? NOTHING, leaf("token", place.guard), bound], name));
    }
    return value ? make("declared", [value], term.text) : NOTHING;
  }

  /** For a variable that has several values. Each assignment to it is then a step. */
  hold(name: string, value: Value, place: Place): Value {
    place.trace.step(make("assignment", [unknown(name), value], name), place);
    return unknown(name);
  }

  private assign(term: Term, place: Place): Value {
    const written = term.parts.find(({ type }) => type !== "token") ?? NOTHING;
    const { assigned, rebindings } = usageIn(place.block);
    if (rebindings.has(term) && !assigned.has(written.value))
      return this.declare({ ...term, parts: [written, term.parts.at(-1) ?? NOTHING] }, place);
    const value = this.other(term, place);
    let root = written;
    while (root.parts[0] && /^(member|subscript)/.test(root.type)) root = root.parts[0];
    const owner = root === written ? undefined : place.scope.get(root.value);
    const isOwn = root === written || /^(self|this|exports|module)$/.test(root.value) || owner?.type === "unknown";
    const isModule = !owner || owner.helper || /^(import|variable)$/.test(owner.type);
    // A hook may give a variable its value. A test that does so again may be correcting what it checks.
    // A field of a row was read from the table, so the row stands in for it here.
    const step = owner && !isModule ? make("assignment", [written, value], term.text) : value;
    place.trace.step(step, place, isOwn ? (place.trace.isTest ? "overwrite" : null) : isModule ? "mock" : "overwrite");
    return value;
  }

  /** Any other term is its parts. One that may not run is guarded by all that comes before it. */
  other(term: Term, place: Place): Value {
    if (term.parts.length === 0) return term;
    const isShortCircuit = /^(&&|\|\||\?\?|and|or)$/.test(term.parts[1]?.value ?? "");
    const isChoice = /^(ternary|conditional)_|comprehension$|^generator_/.test(term.type);
    const around = `${term.type} ${term.parts.map((part) => part.type + (canLeave(part) ? "!" : ""))}`;
    const inner = {
      ...place,
      scope: /_statement$/.test(term.type) ? new Scope(place.scope) : place.scope,
      awaited: null,
    };
    const parts: Value[] = [];
    for (const part of term.parts) {
      const isBranch = BRANCH.test(part.type) || /^(body|consequence|alternative)$/.test(part.node?.field ?? "");
      const isGuarded =
        (isBranch && !/^(with_clause|literal_value)$/.test(part.type)) || (isShortCircuit && parts.length > 0);
      // Python's conditional and its comprehensions put the condition last.
      const conditions = isChoice ? [term.key] : parts.map(({ key }) => key);
      parts.push(this.evaluate(part, isGuarded || isChoice ? guarded(inner, around, conditions) : inner));
    }
    const condition = parts[term.parts.findIndex(({ node }) => node?.field === "condition")];
    for (const inner of term.type === "if_statement" && condition ? termsIn([condition]) : [])
      place.trace.search(inner);
    if (term.type === "comparison_operator" && /\bin$/.test(parts.at(-2)?.text ?? ""))
      place.trace.search(parts.at(-1) ?? NOTHING);
    const isText =
      term.type === "template" && parts.every(({ type, value }) => type === "literal" && !/^\w+"/.test(value));
    return isText
      ? leaf("literal", `"${parts.map((part) => stringOf(part) ?? part.value).join("")}`, rebuilt(term, parts).text)
      : rebuilt(term, parts);
  }

  assert(claim: Claim, value: Term, { trace, guard, awaited, line }: Place, written = value): Value {
    trace.assertions.push({
      ...claim,
      guard,
      isAwaited: awaited === "await" || (awaited === "return" && PROMISING.test(claim.kind)),
      text: value.text,
      line: line ?? this.host.lineOf(written.node?.start ?? 0),
      position: trace.steps.length,
    });
    return make("assertion", [leaf("name", claim.kind), ...claim.operands], value.text);
  }
}
