// Which of a CI step's variables its check gets. A variable is kept unless it is known to concern only CI's own machine.

import { posix } from "node:path";
import { combine } from "../../ecosystems/registry.ts";
import type { Env } from "../../platform/programs.ts";
import { shellWord } from "../../platform/text.ts";
import { ROOT } from "../../shell/named-files.ts";
import type { Command } from "../../shell/script.ts";
import { CI_SECRET } from "./steps.ts";

/** These set up CI's output, downloads, toolchains and reports, all of which OMS arranges in its own way. */
const CI_ONLY = [
  /^(CI|OS|TERM|PATH|HOME|(FORCE_|NO_|CLI|PY_)COLORS?(_FORCE)?|(HTTPS?|NO|ALL)_PROXY|COVERAGE.*)$/i,
  /^(NODE(JS)?|NPM|PNPM|YARN|BUN|DENO|PYTHON|POETRY|GO(LANG)?|RUBY|JAVA|JDK|PHP|RUST|DOTNET|ELIXIR|OTP)(_?VERSION|_HOME)?$/i,
  /^(GIT(?!_(AUTHOR|COMMITTER)_)|TURBO|NX|CODECOV|COVERALLS|SONAR|DEVELOCITY|GRADLE_ENTERPRISE|PIP|UV|BUNDLE|RUSTUP|CC_TEST)_/i,
  /^(CARGO_(TERM_.*|INCREMENTAL|HOME|NET_RETRY)|RUST_BACKTRACE|MSRV|GO(111MODULE|PATH|PROXY|TOOLCHAIN)|HUSKY.*)$/i,
  /(?<![A-Z])TELEMETRY|^npm_config_(cache|registry)$/i,
  // With one of these, an offline check would look for its downloads in a folder that set-up never filled.
  /^(GO(MOD)?CACHE|GOBIN|(GRADLE_USER|MAVEN_USER|GEM|MIX|HEX|COMPOSER|COREPACK|PRE_COMMIT|XDG_CACHE)_HOME|GEM_PATH)$/,
  /^(NUGET_PACKAGES|DENO_DIR|PLAYWRIGHT_BROWSERS_PATH|(YARN|CYPRESS|PUPPETEER|COMPOSER|POETRY|BUN_INSTALL)_CACHE_\w+)$/,
  // CI installs a compiler cache in a step of its own.
  /^(RUSTC_WRAPPER|CMAKE_\w+_COMPILER_LAUNCHER|S?CCACHE_\w+)$/,
];
/** Apps read these too, as in GITHUB_CLIENT_ID or CI_STRICT. One is CI's own if CI supplies its value, as with GITHUB_TOKEN. */
const MAY_BE_OF_CI = /^(GITHUB|GH|CI|DOCKER)_/i;
/** It would undo the dependencies that set-up compiled, and often names a linker that only CI has. */
const WITHHELD = ["RUSTFLAGS"];
const MAVEN_REPOSITORY = /(^|\s+)-Dmaven\.repo\.local=\S+/g;
/** The census adds to these, so a check must not replace them. */
export const SHARED = Object.keys(
  combine(({ census }) => census?.env?.({ work: "", reports: "", append: () => "", refusal: "" })),
);
/** In CI they start empty, so a step that adds to one gives it a value that is known. */
export const UNSET = Object.fromEntries(SHARED.map((name) => [name, ""]));
const CHECKOUT = `\${GITHUB_WORKSPACE}`;
const IN_CHECKOUT = /\$\{?(GITHUB_WORKSPACE|CI_PROJECT_DIR)\}?/g;
/** A value that CI computes, or a folder of its machine. */
const UNKNOWN_VALUE = /[$`\n\0]|\/</;

const isOfProject = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !CI_ONLY.some((one) => one.test(name));
const isKnown = (value: string): boolean => !UNKNOWN_VALUE.test(value.replace(IN_CHECKOUT, ""));
const ofProject = (env: Env): [string, string][] =>
  Object.entries(env)
    .map(([name, value]): [string, string] => [name, value.replace(MAVEN_REPOSITORY, "")])
    .filter(
      ([name, value]) => (value || !env[name]) && isOfProject(name) && (isKnown(value) || !MAY_BE_OF_CI.test(name)),
    );

/** The variables by which `text` names CI's checkout. A check gets them like any other that holds a place in it. */
export const checkoutVariablesIn = (text: string): Env =>
  Object.fromEntries([...text.matchAll(IN_CHECKOUT)].map(([whole, name]) => [name, whole]));

/** Variables as a script has set them, with each place in the checkout written as CI writes it. */
export const fromScript = (variables: Env): Env =>
  Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, value.replaceAll(ROOT, CHECKOUT)]));

export function exportedBy({ words: [program, ...assignments], variables }: Command): Env {
  const exports = program === "export" || (program === "declare" && /^-\w*x/.test(assignments[0] ?? ""));
  const names = exports ? assignments.map((one) => one.replace(/=.*/s, "")) : [];
  return fromScript(Object.fromEntries(Object.entries(variables).filter(([name]) => names.includes(name))));
}

/** `NAME=value` for each variable that a command in `cwd` gets. */
export function assignmentsOf(env: Env, cwd: string): string[] {
  const root = ['"$PWD"', posix.relative(`/${cwd}`, "/")].filter(Boolean).join("/");
  const word = (text: string): string => (/^[\w./:,=@+-]*$/.test(text) ? text : shellWord(text));
  return ofProject(env)
    .filter(([name, value]) => isKnown(value) && !isWithheld(name))
    .map(([name, value]) => `${name}=${value.replace(IN_CHECKOUT, "\0").split("\0").map(word).join(root)}`);
}

/** The variables that a check goes without, which must then be named. */
export const lackingIn = (env: Env): string[] =>
  ofProject(env).flatMap(([name, value]) =>
    isWithheld(name) || !(isKnown(value) || value.includes(CI_SECRET)) ? name : [],
  );

export const isWithheld = (name: string): boolean => WITHHELD.includes(name);

export const needsSecret = (env: Env): boolean => ofProject(env).some(([, value]) => value.includes(CI_SECRET));
