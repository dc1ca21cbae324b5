// Code on which a careless warm runner would disagree with the plain command. `lib` is the module of the source.
// The tests of one trap stay in their order. With `canPart`, each also passes alone, and they may be in different files.

/** State that outlives a test, a trial or a mutant. Every seed has these. */
export const STATEFUL = [
  {
    source: "const LIMIT = «constant at load time|2 * 5|2 + 5»;\nexport const limit = () => LIMIT;",
    tests: ['it("has a limit", () => assert.equal(lib.limit(), 10));'],
  },
  {
    source: "let memo;\nexport const price = () => (memo ??= «checked only through a memo|3 * 4|3 + 4»);",
    tests: ['it("has a price", () => assert.ok(lib.price()));', 'it("costs 12", () => assert.equal(lib.price(), 12));'],
    canPart: true,
  },
  {
    source: `export const rate = { value: 2 };
export const scale = (amount) => «hidden by an earlier test|amount * rate.value|amount / rate.value»;`,
    tests: [
      'it("sets the rate", () => { lib.rate.value = 1; });',
      'it("scales", () => assert.equal(lib.scale(6), 6 * lib.rate.value));',
    ],
    canPart: true,
  },
  {
    source: "export const table = () => ({ tea: «reached in a shared hook|1 + 2|1 - 2» });",
    tests: [
      `describe("a table", () => {
  let table;
  before(() => { table = lib.table(); });
  it("exists", () => assert.ok(table));
  it("has tea", () => assert.equal(table.tea, 3));
});`,
    ],
  },
  {
    source: `export function locked() {
  fs.writeFileSync("lock", "", { flag: "wx" });
  «leaves a file behind|fs.rmSync("lock");|»
  return «tried after a file was left|1 + 1|1 - 1»;
}`,
    tests: ['it("takes the lock", () => { lib.locked(); });'],
  },
  {
    source: `export function visit() {
  process.env.VISITS = String(Number(process.env.VISITS ?? 0) + 1);
  return { visits: process.env.VISITS, note: «in a test that passes only once|"a" + "b"|"a"» };
}`,
    tests: ['it("is the first visit", () => assert.equal(lib.visit().visits, "1"));'],
  },
  {
    source: "export function count(to) {\n  let at = 0;\n  while (at < to) «endless loop!|at++;|;»\n  return at;\n}",
    tests: ['it("counts", () => assert.equal(lib.count(3), 3));'],
  },
];

export const OTHERS = [
  {
    source: "export const add = (a, b) => «checked|a + b|a - b»;\nexport const never = () => «never run|1 + 1|1 - 1»;",
    tests: [
      'it("adds nothing", () => assert.equal(lib.add(0, 0), 0));',
      'it("adds", () => assert.equal(lib.add(1, 2), 3));',
    ],
    canPart: true,
  },
  {
    source: `const cart = [];
export const put = (item) => cart.push(item);
export const sum = () => ({ items: cart.length, tax: «in a test that needs an earlier one|cart.length * 2|cart.length * 3» });`,
    tests: ['it("puts", () => { lib.put("tea"); });', 'it("sums", () => assert.equal(lib.sum().items, 1));'],
  },
  {
    source: "export const TITLES = «names the tests|['red', 'green']|['red', 'blue']»;",
    tests: ['for (const title of lib.TITLES) it("is a colour: " + title, () => assert.notEqual(title, "blue"));'],
  },
  {
    source:
      "export const USED = «throws at load time|[1].length|[1].no.length»;\nexport const UNUSED = «unused at load time|2 * 3|2 + 3»;",
    tests: [],
  },
  {
    source: "export const isClosed = () => «reached in an after hook|1 < 2|1 > 2»;",
    tests: ['describe("closing", () => {\n  after(() => assert.ok(lib.isClosed()));\n  it("opens", () => {});\n});'],
  },
  {
    source: "export const isTidy = () => «reached in a test's own hook|1 < 2|1 > 2»;",
    tests: ['describe("tidying", () => {\n  afterEach(() => assert.ok(lib.isTidy()));\n  it("works", () => {});\n});'],
  },
  {
    source: `export const tick = (done) => setTimeout(() => {
  if («throws in a timer|1 > 2|1 < 2») throw new Error("late");
  done();
});`,
    tests: ['it("ticks", () => new Promise((done) => lib.tick(done)));'],
  },
  {
    source: "export const quit = () => («ends the process|1 > 2|1 < 2») && process.exit(3);",
    tests: ['it("stays", () => { lib.quit(); });'],
  },
  {
    source: `export function patch() {
  const { toFixed } = Number.prototype;
  Number.prototype.toFixed = () => "patched";
  «leaves a built-in patched|Number.prototype.toFixed = toFixed;|»
}
export const fixed = (amount) => [amount.toFixed(1), «tried after a built-in was patched|1 + 1|1 - 1»];`,
    tests: ['it("rounds", () => assert.equal(lib.fixed(1)[0], "1.0"));', 'it("patches", () => { lib.patch(); });'],
  },
  {
    files: { "src/main.cjs": "process.stdout.write(String(«in a process that a test starts|6 * 7|6 + 7»));\n" },
    tests: ['it("prints", () => assert.equal(String(cp.execFileSync(process.execPath, ["src/main.cjs"])), "42"));'],
  },
];
