// Speaks the warm protocol to the runners of Python, Go and Rust, with mutants whose results are known.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { warm as go } from "../../../src/ecosystems/go/warm.ts";
import { census } from "../../../src/ecosystems/python/census.ts";
import { warm as python } from "../../../src/ecosystems/python/warm.ts";
import { warm as rust } from "../../../src/ecosystems/rust/warm.ts";
import { readySchema, trialResultSchema } from "../../../src/ecosystems/warm.ts";
import { parse } from "../../../src/syntax/parse.ts";
import { tempFolder, writeFiles } from "../../support/repo.ts";

/**
 * `rows` are [text, replacement, result], all in the first file. A result is "plain", "refused", "unreached", "endless",
 * "survives", or the name of the test that fails. Gives the rows as they turned out, and the run with no mutant.
 */
async function tryAll(warm, grammar, command, files, rows, more = async () => {}) {
  const [work, tmp] = [tempFolder(), tempFolder()];
  const [path, text] = Object.entries(files)[0];
  const root = await parse(grammar, text);
  const results = new Map();
  const mutants = rows.map(([from, to], index) => {
    expect(text.split(from), from).toHaveLength(2);
    return { id: index + 1, start: text.indexOf(from), end: text.indexOf(from) + from.length, text: to };
  });
  const server = createServer().listen(join(tmp, "socket"));
  onTestFinished(() => server.close());
  const connected = once(server, "connection");
  const append = (_, ...words) => words.join(" ");
  const started = warm.start({ command, work, node: process.execPath, append });
  const env = {
    ...census.env({ reports: tmp, append }),
    ...started.env,
    PYTHONDONTWRITEBYTECODE: "1",
    ...{ OMS_WARM: server.address(), OMS_HITS: join(tmp, "hits"), OMS_ROOT: work, OMS_CHECK_FOLDER: work, TMPDIR: tmp },
  };
  let [made, running, socket] = [null, null, null];
  while (!socket) {
    made = await warm.instrument([{ path, text, root, mutants: mutants.filter(({ id }) => !results.has(id)) }]);
    writeFiles(work, { ...files, ...Object.fromEntries(made.texts) });
    running = execa("bash", ["--norc", "-c", started.command ?? command], { cwd: work, env, all: true, reject: false });
    const first = await Promise.race([connected, running]);
    [socket] = Array.isArray(first) ? first : [];
    const blamed = socket ? [] : (made.blame?.(first.all) ?? []);
    if (!socket) expect(blamed, first.all).not.toEqual([]);
    for (const id of blamed) results.set(id, "refused");
  }
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const receive = async (schema) => schema.parse(JSON.parse((await lines.next()).value));
  const ready = await receive(readySchema);
  const run = (mutant, hitLimit, names = null) => {
    const whole = ready.files.map((file) => ({ file, names }));
    socket.write(`${JSON.stringify({ mutant, files: whole, reset: "nothing", bail: mutant > 0, hitLimit })}\n`);
    return receive(trialResultSchema);
  };
  const control = await run(0, 0);
  const inChildren = existsSync(env.OMS_HITS) ? readFileSync(env.OMS_HITS, "utf8").split("\n").map(Number) : [];
  const reached = [...control.reachedOutside, ...control.tests.flatMap((one) => one.reached), ...inChildren];
  for (const id of made.switched) {
    const { tests, isEndless } = await run(id, control.hits * 10);
    const failed = tests.find(({ status }) => status === "failed");
    const quiet = reached.includes(id) ? "survives" : "unreached";
    results.set(id, isEndless ? "endless" : (failed?.name ?? quiet));
    if (failed) expect(reached).toContain(id);
  }
  await more(run, work);
  socket.end();
  expect((await running).exitCode).toBe(0);
  expect(control.tests.filter(({ status }) => status === "failed")).toEqual([]);
  expect(rows.map(([from, to], index) => [from, to, results.get(index + 1) ?? "plain"])).toEqual(rows);
  return { ...control, names: control.tests.map(({ file, name }) => `${file}: ${name}`).sort() };
}

const PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q";

const TILL_PY = `"""Prices."""
from __future__ import annotations
import random

random.seed(1)
RATES = [5, 10]
count = 0


def doubled(action):
    return lambda price: 2 * action(price)


@doubled
def tax(price):
    """The tax."""
    if price < 0: raise ValueError(price)
    rest = 1; price += 0
    return price * 2 * RATES[0] // 50


def label(name):
    global count
    count += 1
    try:
        text = """<
  %s""" % name.upper()
    except AttributeError:
        text = "?"
    return text


def pages(left):
    while left > 0:
        try:
            left -= 1
            yield left
        except BaseException:
            continue


def unused():
    return 7


def in_child():
    return 8
`;

test("pytest: each trial has a process of its own, with the mutant on from the first import", async () => {
  const tests = `import random, subprocess, sys, pytest, till
@pytest.fixture(scope="module")
def shared():
    return till.tax(10)
def test_tax(shared):
    assert shared == 4
class TestLabel:
    @pytest.mark.parametrize("name", ["tea"])
    def test_text(self, name):
        assert (till.label(name), till.count, till.label(1)) == ("<\\n  TEA", 1, "?")
def test_pages():
    assert list(till.pages(2)) == [1, 0]
def test_seed():
    assert random.random() == random.Random(1).random() and till.__doc__ == "Prices."
def test_child():
    assert subprocess.check_output([sys.executable, "-c", "import till; print(till.in_child())"]) == b"8\\n"
@pytest.mark.skip
def test_skipped():
    till.unused()
`;
  const text = "TestLabel > test_text[tea]";
  const { names, reachedOutside } = await tryAll(
    python,
    "python",
    PYTEST,
    {
      "till.py": TILL_PY,
      "test_till.py": tests,
    },
    [
      ["[5, ", "[", "test_tax"],
      // It binds as it does in the file, with no parentheses round it.
      ["price * 2", "price - 8 + 0", "survives"],
      ["@doubled\n", "", "test_tax"],
      ["random.seed(1)", "random.sead(1)", ""],
      ["raise ValueError(price)", "pass", "survives"],
      ["rest = 1", "pass", "survives"],
      ["    count += 1\n", "", text],
      ["    global count\n", "", text],
      ['    except AttributeError:\n        text = "?"\n', "    finally:\n        pass\n", text],
      ["left -= 1", "pass", "endless"],
      ["7", "0", "unreached"],
      ["return 8", "return 9", "test_child"],
      ["from __future__ import annotations", "", "plain"],
    ],
  );
  expect(names).toEqual(
    [text, "test_child", "test_pages", "test_seed", "test_tax"].map((name) => `test_till.py: ${name}`),
  );
  // The second is reached only through a fixture that the tests share.
  expect(reachedOutside).toEqual(expect.arrayContaining([1, 2, 3, 4]));
});

test("pytest: the tests before a mutant's first run once for many trials, and what they leave behind counts", async () => {
  const till = "rate = 1\ndef tax(price):\n    return price + 2 * rate\ndef tip(price):\n    return price + 3\n";
  const filler = (name) => `@pytest.mark.parametrize("n", range(10))
def test_${name}(n):
    till.rate = 0
    with open("${name}", "a") as log: log.write(".")
`;
  const tests = `import pytest, till
${filler("early")}def test_tax():
    assert till.tax(1) == 1 + 2 * till.rate
${filler("late")}def test_tip():
    assert till.tip(1) == 4
`;
  const files = { "till.py": till, "test_till.py": tests };
  const rows = [
    ["2 *", "5 *", "survives"],
    ["+ 3", "- 3", "test_tip"],
    ["price + 2", "-price + 2", "test_tax"],
  ];
  await tryAll(python, "python", `${PYTEST} -W error`, files, rows, async (run, work) => {
    writeFiles(work, { early: "", late: "" });
    const seen = [];
    for (const [id, name] of ["test_tax", "test_tip", "test_tax", "test_tip"].entries()) {
      for (const names of [[name], null]) {
        const { tests } = await run([1, 2, 3, 2][id], 0, names);
        seen.push(`${tests.length} ${tests.at(-1).status}`);
      }
    }
    // The first mutant fails alone, and is hidden by the rate that the earlier tests set.
    expect(seen.join()).toBe("1 failed,22 passed,1 failed,22 failed,1 failed,11 failed,1 failed,22 failed");
    expect(readFileSync(join(work, "early"), "utf8")).toHaveLength(10);
  });
});

const TILL_GO = `package till

import "time"

const rate = 5

type Till struct{ sum int }

func (t *Till) Add(_ string, prices ...int) (sum int, err error) {
	sum, count := t.sum, len(prices)
next:
	for count > 0 {
		count--
		sum += prices[count]
		continue next
	}
	return
}

func Year(time time.Time) int { return time.Year() }

func First[T any](items []T) T {
	if len(items) == 0 {
		panic("none")
	}
	return items[0]
}

var Tax = func(price int) int { return price / rate }

func Guard() { _ = recover() }
`;

test("Go: one build serves all mutants, and an error is blamed on the mutant that has it", async () => {
  const tests = `package till
import ("testing"; "time")
func TestAdd(t *testing.T) {
	t.Run("two", func(t *testing.T) { if sum, _ := new(Till).Add("", 1, 2); sum != 3 { t.Fatal() } })
}
func TestRest(t *testing.T) { if Year(time.Time{}) != 1 || First([]int{1}) != 1 || Tax(0) != 0 { t.Fatal() } }
`;
  const { names } = await tryAll(
    go,
    "go",
    "cd shop && go test ./...",
    { "shop/till/till.go": TILL_GO, "shop/till/till_test.go": tests, "shop/go.mod": "module shop\n\ngo 1.18\n" },
    [
      ["sum += ", "sum -= ", "TestAdd > two"],
      ["count--\n\t\tsum += prices[count]", "", "endless"],
      ["time.Year()", "time.Year() + 1", "TestRest"],
      ["return time", "return !time", "refused"],
      ['panic("none")', "", "unreached"],
      ["items[0]", "items[1]", "TestRest"],
      ["price / rate", "price * rate", "survives"],
      ["rate = 5", "rate = 6", "plain"],
      ["_ = recover()", "", "plain"],
    ],
  );
  expect(names).toEqual(["TestAdd", "TestAdd > two", "TestRest"].map((name) => `shop/till: ${name}`));
});

const TILL_RS = `#![no_std]
#![deny(warnings)]
pub const fn rate() -> u32 { 5 }

pub fn sum(prices: &[u32]) -> u32 {
    let (mut total, mut left) = (0, prices.len());
    while left > 0 {
        left -= 1;
        total = prices[left] ^ total;
    }
    if total > 100 {
        #[cfg(test)]
        return 100;
    }
    return total;
}

/// \`\`\`should_panic
/// till::check(0);
/// \`\`\`
pub fn check(price: u32) {
    assert!(price > 0);
}

#[test]
fn sums() { assert_eq!(sum(&[1, 2]), 3); }
`;

test("Rust: one build serves all mutants, and doctests notice them too", async () => {
  const { names } = await tryAll(
    rust,
    "rust",
    "cargo test --workspace --no-fail-fast",
    { "src/lib.rs": TILL_RS, "Cargo.toml": '[package]\nname = "till"\nversion = "0.1.0"\n' },
    [
      ["^ total", "& total", "sums"],
      ["^ total", "| total", "survives"],
      ["left -= 1;\n        total = prices[left]", "left -= 0; total = prices[0]", "endless"],
      ["return total", "return &total", "refused"],
      ["return 100", "return 101", "unreached"],
      ["price > 0", "price < 1", ""],
      ["{ 5 }", "{ 6 }", "plain"],
    ],
  );
  expect(names).toEqual(["src/lib.rs: src/lib.rs - check", "src/lib.rs: sums"]);
});
