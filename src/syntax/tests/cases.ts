// Finds the tests of a file, and lists what each of them does and asserts.
import { childOf, type SyntaxNode } from "../parse.ts";
import { lineFinder } from "../walk.ts";
import type { Assertion } from "./assertions.ts";
import { attributesOf, definesByCall, definesByName, definesSuite } from "./definitions.ts";
import { Evaluator } from "./evaluate.ts";
import type { Host } from "./evaluation.ts";
import { packageOf } from "./modules.ts";
import { matched, Scope, usageIn, type Value } from "./scope.ts";
import { leaf, make, type Spelling, type Term, termOf } from "./term.ts";
import { guarded, type Place, type Step, Trace } from "./trace.ts";

export interface TestCase {
  path: string;
  /** Null for a file with no test, such as a helper or a plain script. */
  title: string | null;
  /** Whether the title is a function's name. Otherwise it is the longest fixed part of a string. */
  isFunction: boolean;
  line: number;
  /** Such as `skip`. */
  modifiers: readonly string[];
  /** The steps of its file and its suites. */
  context: readonly Step[];
  steps: readonly Step[];
  assertions: readonly Assertion[];
  /** The written lists in which it, its suites or its file look a value up. */
  searched: readonly string[];
}

export interface TestFile extends Spelling {
  path: string;
  root: SyntaxNode;
  /** The repository's file that an import means, with its code if that belongs to the tests. Null for a package. */
  resolve(specifier: string): { path: string; file?: TestFile | undefined } | null;
  /** Where a name is from. It is the same before and after the name or its file has moved. */
  originOf(path: string, name: string): string;
}

/** Helpers that call helpers in tables can take exponential time. */
const MAX_TERMS = 2_000_000;

class TooLong extends Error {}

/** Null when that takes too long. */
export function casesIn(file: TestFile): TestCase[] | null {
  try {
    const reader = new Reader(file, { left: MAX_TERMS, modules: new Map() });
    return reader.cases();
  } catch (error) {
    if (error instanceof TooLong || error instanceof RangeError) return null;
    throw error;
  }
}

class Reader implements Host {
  readonly path: string;
  readonly lineOf: Host["lineOf"];
  readonly nameOf: Host["nameOf"];
  readonly evaluator = new Evaluator(this);
  private readonly top: Place;
  private readonly statements: readonly Term[];
  private readonly found: { title: string; line: number; trace: Trace }[] = [];
  private readonly exports = new Map<string, Value>();

  constructor(
    private readonly file: TestFile,
    private readonly shared: { left: number; modules: Map<string, Reader> },
  ) {
    this.path = file.path;
    this.nameOf = file.nameOf;
    const lineAt = lineFinder(file.root.text.padStart(file.root.end));
    this.lineOf = (offset) => lineAt(offset);
    const flags = { awaited: null, isDeclaration: false, isInner: false };
    const trace = new Trace(null, [], false);
    this.top = { scope: new Scope(), trace, block: termOf(file.root, file), guard: "", via: "", line: null, ...flags };
    shared.modules.set(file.path, this);
    this.statements = this.evaluator.block(this.top.block, this.top).parts;
  }

  cases(): TestCase[] {
    const isScript = this.top.trace.assertions.length > 0;
    this.finish(this.top);
    // Other files may read a helper's data, and the variables of any file in a Go package.
    const isShared = ({ type, parts, text }: Term): boolean => {
      if (type === "declared" && /^(import|variable)$/.test(parts[0]?.type ?? "")) return false;
      if (this.found.length === 0) return !isScript;
      const isUnread = usageIn(this.top.block).mentions.get(/\w+/.exec(text)?.[0] ?? "") === 1;
      return this.path.endsWith(".go") && type === "declared" && isUnread;
    };
    for (const value of this.statements.filter(isShared))
      this.top.trace.step(make("statement", [value], value.text), this.top);
    const found =
      this.found.length > 0 ? this.found : [{ title: null, line: 1, trace: new Trace(this.top.trace, [], true) }];
    return found.map(({ title, line, trace }) => {
      const outer: Trace[] = [];
      for (let one = trace.outer; one; one = one.outer) outer.unshift(one);
      const context = outer.flatMap(({ steps }) => steps);
      const inherited = outer.flatMap(({ assertions }) => assertions.map((one) => ({ ...one, position: -1 })));
      const { modifiers, steps, assertions } = trace;
      return {
        path: this.path,
        title,
        isFunction: this.file.root.type !== "program",
        line,
        modifiers,
        context,
        steps,
        assertions: [...inherited, ...assertions],
        searched: [...outer, trace].flatMap(({ searched }) => searched),
      };
    });
  }

  spend(): void {
    if (--this.shared.left < 0) throw new TooLong();
  }

  moduleOf(specifier: string, place: Place): Value {
    const found = this.file.resolve(specifier);
    if (!found) return packageOf(specifier);
    const { path, file } = found;
    const isNew = file && !this.shared.modules.has(path);
    const reader = file && (this.shared.modules.get(path) ?? new Reader(file, this.shared));
    // What a helper's file does as it loads is done for these tests too.
    if (isNew) place.trace.steps.push(...(reader?.top.trace.steps.filter(({ effect }) => effect) ?? []));
    const exported = (name: string): Value => {
      const own = reader?.exportOf(name);
      if (own?.helper || own?.type === "literal" || own?.type === "variable") return own;
      const inner = `${specifier.replace(/\w$/, "$&.")}${name}`;
      if (this.file.resolve(inner)) return this.moduleOf(inner, place);
      return leaf("import", `${this.file.originOf(path, name)}#${name}`, name);
    };
    return { ...leaf("import", `${this.file.originOf(path, "")}#`, specifier), exported };
  }

  /** Python exports all that it defines. */
  private exportOf(name: string): Value | undefined {
    return this.file.root.type === "module" ? this.top?.scope.get(name) : this.exports.get(name);
  }

  defines(term: Term, place: Place, callee?: Value): boolean {
    if (callee) return definesByCall(this, term, place, callee);
    if (place.trace.isTest) return false;
    const definition = term.type === "decorated_definition" ? (term.parts.at(-1) ?? term) : term;
    const name = childOf(definition.node, "name")?.text ?? "";
    const decorators = term === definition ? attributesOf(term, place.block) : term.parts.slice(0, -1);
    if (/^(class_definition|mod_item)$/.test(definition.type)) return definesSuite(this, definition, decorators, place);
    if (definition.type !== "function")
      return /^(attribute_item|package_clause)$/.test(term.type) || this.export(term, place);
    const isTest = /^(function_definition test|function_declaration (Test|Fuzz)[A-Z_\d])/.test(
      `${definition.node?.type} ${name}`,
    );
    if (!isTest && !decorators.some(({ text }) => /^#\[(\w+::)*test\b/.test(text))) {
      // A fixture is called by the runner.
      const read = (): void =>
        place.trace.step(
          make("fixture", [leaf("name", name), this.evaluator.evaluate(term, guarded(place, name))]),
          place,
        );
      if (decorators.some(({ text }) => /autouse/.test(text))) read();
      else if (decorators.length > 0) place.trace.within(name, read);
      else if (definition.parts[0]?.parts[0]?.value === "self")
        place.scope.set(`self.${this.nameOf(name)}`, place.scope.get(this.nameOf(name)) ?? term);
      return decorators.length > 0;
    }
    const helper = place.scope.get(this.nameOf(name))?.helper;
    if (helper) helper.isUsed = true;
    // A later definition of the same name replaces this one.
    const namesakes = place.block.parts.filter(
      ({ node }) => childOf(childOf(node, "definition") ?? node, "name")?.text === name,
    );
    if (namesakes.at(-1) === term) definesByName(this, name, definition, decorators, place);
    return true;
  }

  open(
    title: string | null,
    at: Term,
    modifiers: readonly string[],
    place: Place,
    read: (place: Place) => unknown,
  ): void {
    place.trace.later.push(() => {
      const trace = new Trace(place.trace, [...place.trace.modifiers, ...modifiers], title !== null);
      const inner = { ...place, trace, via: "", line: null, isDeclaration: false };
      const line = place.line ?? this.lineOf(at.node?.start ?? 0);
      if (title !== null) this.found.push({ title, line, trace });
      read(inner);
      this.finish(inner);
      // A test with no assertion still claims that its code runs to the end.
      if (title !== null && trace.assertions.length === 0)
        trace.assertions.push({
          kind: "runs",
          operands: [],
          guard: place.guard,
          isAwaited: false,
          text: "",
          line,
          position: 0,
        });
    });
  }

  private finish(place: Place): void {
    for (const read of place.trace.later) read();
    // A function that no test here calls is for the runner, as `setUp` is, or for other files.
    const isShared = place === this.top && this.found.length === 0;
    for (const { name, term, scope } of place.trace.helpers.filter(({ isUsed }) => isShared || !isUsed)) {
      const inner = { ...guarded(place, name), scope };
      place.trace.within(name, () =>
        place.trace.step(make("definition", [leaf("name", name), this.evaluator.evaluate(term, inner)], name), inner),
      );
    }
  }

  /** Notes what a JavaScript file exports. */
  private export(term: Term, place: Place): boolean {
    if (place.trace !== this.top.trace) return false;
    const bind = (name: string, value: Value): void => {
      this.exports.set(name, value);
      place.trace.step(make("export", [leaf("name", name), value], name), place);
    };
    const [target, , value] = term.parts;
    if (term.type === "assignment_expression" && value && /^(module\.)?exports(\.\w+)?$/.test(target?.text ?? "")) {
      const pairs =
        target?.text !== "module.exports"
          ? [[target?.parts[1], value]]
          : value.type === "object"
            ? value.parts.map(({ parts }) => parts)
            : [];
      if (pairs.length === 0 || pairs.some(({ length }) => length !== 2)) return false;
      for (const [key, given = value] of pairs) {
        const name = this.nameOf(key?.value ?? "");
        if (given.type === "function") this.evaluator.bindHelper(`exports.${name}`, given, place);
        bind(
          name,
          given.type === "function"
            ? (place.scope.get(`exports.${name}`) ?? given)
            : this.evaluator.lazily(given, place),
        );
      }
      return true;
    }
    const declaration =
      term.type === "export_statement" && term.parts.find(({ node }) => node?.field === "declaration");
    if (!declaration) return false;
    const statements =
      declaration.type === "function" ? [declaration] : declaration.parts.filter(({ type }) => type === "declare");
    if (statements.length === 0) return false;
    this.evaluator.block(make("block", statements), place);
    for (const { type, node, parts } of statements) {
      const pattern = type === "function" ? leaf("variable", this.nameOf(childOf(node, "name")?.text ?? "")) : parts[0];
      for (const [name] of pattern ? matched(pattern, undefined, (one) => one) : [])
        bind(name, place.scope.get(name) ?? term);
    }
    return true;
  }
}
