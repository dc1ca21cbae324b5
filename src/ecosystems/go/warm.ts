// Builds all mutants of Go at once. Each is a function of its own, added to the end of its file.
import { readFileSync } from "node:fs";
import { packagePath } from "../../platform/package.ts";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";
import { blamer, type CopiedFunction, copiedFunctions, inserted, marked, replacedIn } from "../function-copies.ts";
import { keepingBinaries } from "../test-binaries.ts";
import type { Instrumented, MutatedFile, WarmRules } from "../warm.ts";

const MAY_RUN_GO = /\b(go +test|gotestsum|make|just|task)\b/;
const ERROR = /^(?:vet: )?(\S.*?\.go):(\d+):(?:\d+:)? /gm;

/** The names that a list of parameters declares. No code can use a blank one. */
function namesIn(parameter: SyntaxNode): string[] {
  return parameter.children.flatMap(({ field, text }) => (field === "name" && text !== "_" ? [text] : []));
}

function canCopy(definition: SyntaxNode): boolean {
  const [receiver] = partsOf(childOf(definition, "receiver"));
  const hidesTypes = receiver?.text.includes("[") && namesIn(receiver).length === 0;
  // These look at the stack, which a copy makes one call deeper.
  return !hidesTypes && !/\b(recover|runtime\.Callers?)\(/.test(definition.text);
}

/** A copy's declaration up to its body, and the statement that calls it from the original. */
function forwarding({ definition }: CopiedFunction, name: string): { head: string; call: string } {
  const parameters = partsOf(childOf(definition, "parameters")).flatMap((parameter) => {
    const dots = parameter.type.startsWith("variadic") ? "..." : "";
    const type = childOf(parameter, "type")?.text;
    return namesIn(parameter).map((own) => ({ declared: `${own} ${dots}${type}`, passed: own + dots }));
  });
  const [receiver, generics, result] = ["receiver", "type_parameters", "result"].map((one) => childOf(definition, one));
  const [self] = partsOf(receiver).flatMap(namesIn);
  const types = generics ? `[${partsOf(generics).flatMap(namesIn).join(", ")}]` : "";
  const signature = `${generics?.text ?? ""}(${parameters.map(({ declared }) => declared).join(", ")})`;
  const call = `${self ? `${self}.` : ""}${name}${types}(${parameters.map(({ passed }) => passed).join(", ")})`;
  return {
    head: `func ${self ? receiver?.text : ""} ${name}${signature} ${result?.text ?? ""}`,
    call: result ? `return ${call}` : `${call}; return`,
  };
}

function instrumentFile(file: MutatedFile): { text: string; switched: number[] } {
  // Each file has its own switch, so that build constraints and packages need no care.
  const oms = `oms${file.mutants[0]?.id}`;
  const functions = copiedFunctions(file, {
    functions: /^(func_literal|(function|method)_declaration)$/,
    loops: /^for_statement$/,
    statementLists: /^statement_list$/,
    canCopy,
    isCompileTime: () => false,
    isOutOfOrder: (_, definition) => /\bgoto\b/.test(definition.text),
    hit: (id) => `${oms}Hit(${id}); `,
    step: `${oms}Step(); `,
  });
  const added: string[] = [];
  const bodies = functions.map((copied) => {
    const cases = copied.copies.map(({ id, text }) => {
      const { head, call } = forwarding(copied, `omsMutant${id}`);
      added.push(marked([id], `${head} ${text}`));
      return `case ${id}: ${call}; `;
    });
    return { ...copied.body, text: `{ switch ${oms}Mutant() { ${cases.join("")}}; ${copied.original.slice(1)}` };
  });
  const switched = functions.flatMap(({ copies }) => copies.map(({ id }) => id));
  const mutants = file.mutants.filter(({ id }) => switched.includes(id));
  for (const helper of new Set(mutants.flatMap((mutant) => mutant.helper ?? [])))
    added.push(
      marked(
        mutants.flatMap((mutant) => (mutant.helper === helper ? mutant.id : [])),
        helper.trim(),
      ),
    );
  const [, imports = "", code = ""] = readFileSync(packagePath("config/verify/go/switch.go"), "utf8")
    .replaceAll("omsFile", oms)
    .replace("LastMutant = 0", `LastMutant = ${Math.max(0, ...switched)}`)
    .split(/^import \(([^)]*)\)/m);
  const clause = file.root.children.find(({ type }) => type === "package_clause");
  const imported = inserted(clause?.end ?? 0, `; import (${imports.trim().replace(/\s*\n\s*/g, "; ")})`);
  const text = replacedIn(file.text, { start: 0, end: file.text.length }, [imported, ...bodies]);
  return { text: text + code + added.join(""), switched };
}

function instrument(files: readonly MutatedFile[]): Instrumented {
  const results = files.map((file) => ({ ...file, ...instrumentFile(file) })).filter(({ switched }) => switched.length);
  const texts = new Map(results.map(({ path, text }) => [path, text]));
  return {
    texts,
    switched: results.flatMap(({ switched }) => switched),
    blame(output) {
      const blame = blamer(texts);
      return [...new Set([...output.matchAll(ERROR)].flatMap(([, file = "", line]) => blame(file, Number(line))))];
    },
  };
}

export const warm: WarmRules = {
  instrument,
  start(given) {
    if (!MAY_RUN_GO.test(given.command)) return null;
    // `go test` fails on what vet finds, so vet may refuse a mutant too. -e makes the compiler list all errors at once.
    const flags = given.append("GOFLAGS", "-exec=oms-keep", "-gcflags=-e").replace("-vet=off", "");
    return { command: keepingBinaries("go", given), env: { GOFLAGS: flags } };
  },
};
