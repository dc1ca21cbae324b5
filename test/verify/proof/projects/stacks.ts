// Traps for the runners of Python, Go and Rust. Each is source and its tests, which stay in their order.
import { shuffled } from "../../../support/seeds.ts";

/** The first seed takes only the first `few` traps, since the plain command starts or builds anew for each mutant. */
function chosen(traps, few, { seed, random }) {
  const all = shuffled(seed === 1 ? traps.slice(0, few) : traps, random);
  return [all.map(([source]) => source).join("\n"), all.map(([, tests]) => tests)];
}

const wayFor = (ways, { seed }) => ways[(seed - 1) % ways.length];

const PYTHON = [
  [
    "SIZES = [«a table at load time|1|0», «an entry that nothing checks|2|3»]\n",
    "def test_sizes():\n    assert lib.SIZES[0] == 1\n",
  ],
  [
    "@functools.lru_cache()\ndef limit():\n    return «a result that an earlier test cached|7|8»\n",
    "def test_fills():\n    lib.limit()\ndef test_reads():\n    assert lib.limit() == 7\n",
  ],
  [
    "rate = 1\ndef tax(price):\n    return price + «hidden by what earlier tests leave|2|5» * rate\n",
    '@pytest.mark.parametrize("n", range(12))\ndef test_frees(n):\n    lib.rate = 0\n' +
      "def test_tax():\n    assert lib.tax(1) == 1 + 2 * lib.rate\n",
  ],
  [
    "def drain(left):\n    while left > 0:\n        «an endless loop!|left -= 1|pass»\n    return left\n",
    "def test_drain():\n    assert lib.drain(2) == 0\n",
  ],
  [
    "seen = []\ndef remember(item):\n    «state that a later test checks|seen.append(item)|pass»\n",
    "def test_adds():\n    lib.remember(1)\ndef test_was_added():\n    assert lib.seen == [1]\n",
  ],
  [
    "def connect():\n    return «a shared fixture|5|6»\n",
    '@pytest.fixture(scope="module")\ndef port():\n    yield lib.connect()\n' +
      "def test_opens(port):\n    pass\ndef test_port(port):\n    assert port == 5\n",
  ],
  [
    "def shout():\n    print(«in a process that a test starts|1|2»)\n",
    'def test_child():\n    assert subprocess.check_output([sys.executable, "-c", "import lib; lib.shout()"]) == b"1\\n"\n',
  ],
  [
    "def square(n):\n    return «in a forked worker|n * n|n + n»\n",
    'def test_pool():\n    with multiprocessing.get_context("fork").Pool(1) as pool:\n        assert pool.map(lib.square, [3]) == [9]\n',
  ],
  [
    "def cases():\n    return «at collection|[2]|[3]»\n",
    '@pytest.mark.parametrize("n", lib.cases())\ndef test_even(n):\n    assert n % 2 == 0\n',
  ],
  [
    "def leave():\n    «a crash|return 0|os._exit(3)»\ndef idle():\n    return «never run|1|2»\n",
    "class TestLeave(unittest.TestCase):\n    def test_stays(self):\n        self.assertEqual(lib.leave(), 0)\n",
  ],
];

function pytest(given) {
  const [source, tests] = chosen(PYTHON, 4, given);
  const half = given.seed === 1 ? tests.length : Math.ceil(tests.length / 2);
  const header = "import multiprocessing, subprocess, sys, unittest, pytest, lib\n";
  const way = wayFor(["python3 -m pytest -q", "PYTHONPATH=. pytest -x", "/usr/bin/python3 -m pytest -v"], given);
  return {
    run: `PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 ${way}`,
    files: {
      "lib.py": `import functools, os\n${source}`,
      "tests/test_a.py": header + tests.slice(0, half).join(""),
      "tests/test_b.py": header + tests.slice(half).join(""),
    },
  };
}

const goTest = (name, wrong) => `func Test${name}(t *testing.T) { if ${wrong} { t.Fatal() } }\n`;
const GO = [
  [
    "var Sizes = sizes()\nfunc sizes() []int { return []int{«at load time|1|0», «an entry that nothing checks|2|3»} }",
    goTest("Sizes", "lib.Sizes[0] != 1"),
  ],
  [
    "var Seen int\nfunc Remember() int { «state that a later test checks|Seen++|Seen--»; return 0 }",
    goTest("Adds", "lib.Remember() != 0") + goTest("WasAdded", "lib.Seen != 1"),
  ],
  [
    "func Drain(left uint) uint { for left > 0 { «an endless loop!|left--|left += 0» }; return left }",
    goTest("Drain", "lib.Drain(2) != 0"),
  ],
  [
    "func Later() int { c := make(chan int); go func() { c <- «in a goroutine|4|5» }(); return <-c }",
    goTest("Later", "lib.Later() != 4"),
  ],
  ["func Idle() int { return «never run|1|2» }", ""],
];

function go(given) {
  const [source, tests] = chosen(GO, 2, given);
  return {
    run: wayFor(["go test ./...", "go test -cover ./... && true", "go vet ./... && go test -json ./..."], given),
    files: {
      "go.mod": "module shop\n\ngo 1.18\n",
      "lib/lib.go": `package lib\n${source}\n`,
      "app/app_test.go": `package app\nimport ("testing"; "shop/lib")\n${tests.join("")}`,
    },
  };
}

const rustTest = (name, claim) => `#[test]\nfn ${name}() { assert!(${claim}); }\n`;
const RUST = [
  [
    "pub fn sizes() -> &'static [u8] {\n    static SIZES: std::sync::OnceLock<[u8; 2]> = std::sync::OnceLock::new();\n" +
      "    SIZES.get_or_init(|| [«a value that is made once|1|0», «an entry that nothing checks|2|3»])\n}",
    rustTest("fills", "shop::sizes().len() == 2") + rustTest("reads", "shop::sizes()[0] == 1"),
  ],
  [
    "pub fn drain(mut left: u8) -> u8 { while left > 0 { «an endless loop!|left -= 1|left *= 1»; } left }",
    rustTest("drains", "shop::drain(2) == 0"),
  ],
  [
    "pub fn later() -> u8 { std::thread::spawn(|| «in a thread|4|5»).join().unwrap() }",
    rustTest("later", "shop::later() == 4"),
  ],
  ["/// ```\n/// assert_eq!(shop::tip(), 3);\n/// ```\npub fn tip() -> u8 { «only in a doctest|3|4» }", ""],
  ["pub fn idle() -> u8 { «never run|1|2» }", ""],
];

function cargo(given) {
  const [source, tests] = chosen(RUST, 2, given);
  const edition = wayFor(["2021", "2024", "2018"], given);
  return {
    run: wayFor(["cargo test --test shop", "cargo test", "cargo test --workspace --no-fail-fast"], given),
    files: {
      "Cargo.toml": `[package]\nname = "shop"\nversion = "0.1.0"\nedition = "${edition}"\n`,
      ".gitignore": "target\nCargo.lock\n",
      "src/lib.rs": `${source}\n`,
      "tests/shop.rs": tests.join(""),
    },
  };
}

export const stacks = { pytest, "go test": go, "cargo test": cargo };
