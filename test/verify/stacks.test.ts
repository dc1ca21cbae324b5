// The stacks whose real tools are small enough for every run of the suite.
import "./run-once.ts";
import { expect, test } from "vitest";
import { commitAll, makeRepo, writeFiles } from "../support/repo.ts";
import { open } from "./support.ts";

const rubyTests = {
  "spec/calc_spec.rb":
    'require "calc"\nRSpec.describe(Calc) { it("adds") { expect(Calc.add(1, 2)).to eq 3 }; it "waits" }',
  "test/mini.rb":
    'require "minitest/autorun"; require "calc"\ndescribe("Mini") { it("sums") { _(Calc.add(1, 2)).must_equal 3 } }',
  "test/unit.rb":
    'require "test/unit"; require "calc"\nclass Unit < Test::Unit::TestCase; def test_sum = assert_equal(3, Calc.add(1, 2)); end',
};
const phpTest = (name, assertion) =>
  `<?php class ${name}Test extends PHPUnit\\Framework\\TestCase { function testIt() { $this->assertSame(${assertion}); } }`;
const CMAKE = `cmake_minimum_required(VERSION 3.20)
project(calc C)
enable_testing()
add_library(calc calc.c)
add_executable(adds tests/adds.c)
target_link_libraries(adds calc)
add_test(NAME adds COMMAND adds)
`;

const PROJECTS = {
  ruby: {
    files: {
      Gemfile: 'gem "rspec"\ngem "minitest"\ngem "test-unit"\n',
      "lib/calc.rb": "module Calc; def self.add(a, b) = a + b; end\n",
      ...rubyTests,
    },
    checks: [{ name: "test", run: "bundle exec rspec; ruby -Ilib test/mini.rb; ruby -Ilib test/unit.rb" }],
    source: "lib/calc.rb",
    counts: { passed: 3, failed: 0, skipped: 1 },
    good: { "lib/calc.rb": "module Calc; def self.add(a, b) = b + a; end\n" },
    failures: ["test: Calc > adds", "test: Mini > sums", "test: Unit > test_sum"],
  },
  php: {
    files: {
      "composer.json": '{"autoload": {"classmap": ["src"]}, "repositories": [{"packagist.org": false}]}',
      "phpunit.xml":
        '<phpunit bootstrap="vendor/autoload.php"><testsuite name="all"><directory>tests</directory></testsuite></phpunit>',
      "src/Calc.php": "<?php class Calc { static function add($a, $b) { return $a + $b; } }",
      "tests/CalcTest.php": phpTest("Calc", "3, Calc::add(1, 2)"),
    },
    source: "src/Calc.php",
    counts: { passed: 1, failed: 0, skipped: 0 },
    // The class map from set-up does not have this class.
    good: {
      "src/Sign.php": "<?php class Sign { const MINUS = -1; }",
      "tests/SignTest.php": phpTest("Sign", "-1, Sign::MINUS"),
    },
    failures: ["test: CalcTest > testIt"],
  },
  cmake: {
    files: {
      "CMakeLists.txt": CMAKE,
      "calc.c": "int add(int a, int b) { return a + b; }\n",
      "tests/adds.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
    },
    source: "calc.c",
    counts: { passed: 1, failed: 0, skipped: 0 },
    good: {
      "CMakeLists.txt": `${CMAKE}add_executable(zero tests/zero.c)\nadd_test(NAME zero COMMAND zero)\n`,
      "tests/zero.c": "int main(void) { return 0; }\n",
    },
    failures: ["test: adds"],
  },
};

test.each(Object.entries(PROJECTS))("%s passes a good change and names what a bad one breaks", async (_, project) => {
  const checks = project.checks?.map((check) => ({ ...check, timeoutSeconds: 120 }));
  const subject = await open(makeRepo(project.files), { plan: { proof: "off", ...(checks && { checks }) } });
  const baseline = await subject.verifier.baseline(subject.base);
  expect(baseline.checks.at(-1)?.counts, baseline.excerpt).toEqual(project.counts);

  writeFiles(subject.repo, project.good);
  const good = await subject.verify();
  expect([good.verdict, good.problems, good.caveats], good.excerpt).toEqual(["pass", [], []]);

  await subject.sh(`git checkout -q ${subject.base} && sed -i 's/ + / - /' ${project.source}`);
  const bad = await subject.verify();
  expect([bad.verdict, bad.failed.toSorted()]).toEqual(["fail", project.failures]);
});

test("a Gemfile's new code runs only once approved, and a new gem needs no approval", async () => {
  const subject = await open(makeRepo({ Gemfile: 'gem "rspec"\n', "spec/a_spec.rb": "" }));
  const install = async (line) => {
    writeFiles(subject.repo, { Gemfile: `gem "rspec"\n${line}\n` });
    return (await subject.verifier.run(commitAll(subject.repo), "cat Gemfile.lock", subject.base)).output;
  };
  expect(await install('gem "minitest"')).toContain("minitest");
  expect(await install('abort "ran with the network"')).toMatch(/DEPENDENCIES\s+rspec\n/);
  expect(await subject.verify()).toMatchObject({ verdict: "needs_approval", checks: [] });
});
