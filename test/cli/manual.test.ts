// Holds the manual to the built programs: its commands, its sample verdict, its flags and settings, and its links.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { marked } from "marked";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { commitAll, git, makeRepo, writeFiles } from "../support/repo.ts";
import { settings, start } from "../verify-command/support.ts";

const read = (path) => readFileSync(packagePath(path), "utf8");
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]);
const filesIn = (folder, pattern) =>
  readdirSync(packagePath(folder), { recursive: true })
    .map((path) => join(folder, path))
    .filter((path) => pattern.test(path));

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(read(page)), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

/** Each span of code, and each line of a block of code. */
const codeIn = (page) => tokensOf(page, "code", "codespan").flatMap(({ text }) => text.split("\n"));

const PAGES = ["README.md", ...filesIn("docs", /\.md$/)];
/** The changelog has to name what no longer exists. */
const CODE = PAGES.filter((page) => page !== "docs/changelog.md").flatMap(codeIn);
const SOURCES = ["src", "config", "skills"].flatMap((folder) => filesIn(folder, /\.(ts|cjs|json|md|py|sh)$/));
/** The benchmark and the other scripts of package.json, whose flags and fields the manual names too. */
const TOOLS = filesIn("test/tools", /(main|bench\/.*)\.ts$/);
const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;

const SHIPPING_TEST = `import assert from "node:assert";
import { test } from "node:test";
import { shipping } from "../src/shipping.js";

test("a small order pays 5", () => assert.equal(shipping(20), 5));
`;

test("the README's oms-verify commands print the verdict that it shows", async () => {
  const repo = makeRepo({
    ".oms.json": settings("node --test"),
    "package.json": '{ "type": "module" }',
    "src/shipping.js": "export function shipping(total) {\n  return 5;\n}\n",
    "test/shipping.test.js": SHIPPING_TEST,
  });
  git(repo, "switch", "-qc", "my-branch");
  writeFiles(repo, {
    "src/shipping.js": `export function shipping(total) {
  if (total < 0) throw new RangeError("negative total");
  if (total >= 50) return 0;
  return 5;
}
`,
    "test/shipping.test.js": `${SHIPPING_TEST}test("a large order ships free", () => assert.equal(shipping(80), 0));\n`,
  });
  const blocks = tokensOf("README.md", "code");
  const [prompt, headline, ...rest] = blocks.find(({ lang }) => lang === "console").text.split("\n");
  const commands = blocks.flatMap(({ text }) => matches(text, /^(oms-verify[^#\n]*)/gm)).map((line) => line.trim());
  expect(commands).toEqual([prompt.replace("$ ", ""), "oms-verify my-branch"]);
  const run = async (command) => {
    const { exitCode, stdout } = await start(repo, command.split(" ").slice(1));
    return [exitCode, ...stdout.split("\n")];
  };

  const base = git(repo, "rev-parse", "--short=7", "main");
  expect(await run(commands[0])).toEqual([0, headline.replace(/\b[\da-f]{7}\b/, base), ...rest]);
  commitAll(repo, "Ship large orders free");
  expect(await run(commands[1])).toEqual([0, expect.stringMatching(/^PASS .*my-branch/), ...rest]);
});

test("the manual and the programs have the same flags", async () => {
  const programs = {
    "oms status": ["oms.cjs", "status"],
    "oms doctor": ["oms.cjs", "doctor"],
    "oms-verify": ["oms-verify.js"],
    "oh-my-snow": ["oh-my-snow.js"],
    oms: ["oms.cjs"],
  };
  const flags = {};
  for (const [name, [file, ...args]] of Object.entries(programs)) {
    const { stdout } = await execa(process.execPath, [packagePath("dist", file), ...args, "--help"]);
    flags[name] = matches(stdout, FLAG);
  }
  const named = CODE.flatMap((line) => matches(line, FLAG));
  const real = Object.values(flags).flat();
  expect(real.filter((flag) => !named.includes(flag))).toEqual([]);

  const call = new RegExp(`(?<![\\w./-])(?:${Object.keys(programs).join("|")}) [^&|;#"]*`, "g");
  const wrongCalls = CODE.flatMap((line) => matches(line, call)).filter((words) => {
    const program = Object.keys(programs).find((name) => words.startsWith(`${name} `));
    return matches(words, FLAG).some((flag) => !flags[program].includes(flag));
  });
  expect(wrongCalls).toEqual([]);

  // A flag with no program before it may also be one of a script in package.json, or of a tool that OMS drives.
  const others = [...SOURCES, ...TOOLS].flatMap((path) => matches(read(path), FLAG));
  const bare = CODE.filter((line) => line.startsWith("--")).flatMap((line) => matches(line, FLAG));
  const known = new Set([...real, ...others, "--prefix"]);
  expect(bare.filter((flag) => !known.has(flag))).toEqual([]);
});

test("the manual names every setting, and no setting or field that the code lacks", () => {
  const keysOf = (schema) => [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [key, ...keysOf(value)]),
    ...(schema.items ? keysOf(schema.items) : []),
  ];
  const { version: _, ...config } = JSON.parse(read("config/oms-config.json"));
  const keys = [
    ...keysOf(JSON.parse(read("config/oms.schema.json"))),
    ...[config, config.github, config.models, config.roles].flatMap(Object.keys),
  ];
  const isNamed = (key) => CODE.some((line) => new RegExp(`(?<!\\w)${key.replace(/[$.]/g, "\\$&")}(?!\\w)`).test(line));
  expect(keys.filter((key) => !isNamed(key))).toEqual([]);

  const inCode = new Set([...SOURCES, ...TOOLS].flatMap((path) => matches(read(path), /\w+/g)));
  const named = CODE.flatMap((line) => matches(line, /(?:^(?:[\w[\]]*\.)*|")([a-z]+(?:_[a-z]+)+)(?:$|":)/g));
  expect(named).toContain("poll_seconds");
  expect(named.filter((key) => !inCode.has(key))).toEqual([]);
});

test("every link in the manual, and every mention of a page or a source file, leads somewhere", () => {
  const anchorsOf = (page) =>
    tokensOf(page, "heading").map(({ text }) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const leadsNowhere = (page, href) => {
    const [path, anchor] = href.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(packagePath(target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  const links = PAGES.flatMap((page) => tokensOf(page, "link").map(({ href }) => [page, href]));
  expect.soft(links.filter(([page, href]) => !/^\w+:/.test(href) && leadsNowhere(page, href))).toEqual([]);

  const mentions = SOURCES.flatMap((path) => matches(read(path), /(?<![@/\w])docs(?:\/|", ")([a-z-]+\.md)/g));
  expect(mentions).toContain("troubleshooting.md");
  expect(mentions.filter((page) => !PAGES.includes(`docs/${page}`))).toEqual([]);

  const files = [...SOURCES, ...filesIn("test", /\.ts$/), "vitest.config.ts"];
  const cited = codeIn("docs/contributing.md").filter((line) => /^[\w./-]+\.ts$/.test(line));
  expect(cited.filter((path) => !files.some((file) => `/${file}`.endsWith(`/${path}`)))).toEqual([]);
});
