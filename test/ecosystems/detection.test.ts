import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { isConfiguration, isInstallConfiguration, isTest } from "../../src/ecosystems/paths.ts";
import { SetupFailure } from "../../src/verify/dependencies/install.ts";
import { prefetchCommands } from "../../src/verify/dependencies/prefetch.ts";
import { readPlan } from "../../src/verify/plan.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

afterEach(() => vi.unstubAllEnvs());

/** The plan on a machine that has only `programs`. */
function planOf(files, programs = []) {
  const [folder, bin] = [tempFolder(), tempFolder()];
  writeFiles(folder, files);
  writeFiles(bin, Object.fromEntries(programs.map((name) => [name, ""])));
  for (const name of programs) chmodSync(join(bin, name), 0o755);
  vi.stubEnv("PATH", bin);
  return readPlan(folder);
}

const CTEST = "ctest --test-dir build --output-on-failure --no-tests=error";
const PIP = expect.stringContaining("pip install");
const django = { "manage.py": "import django", "shop/tests.py": "" };
const tox = { "tox.ini": "[testenv]\ndeps = a[b]\ncommands = pytest\n", "tests/test_a.py": "" };

test.each([
  ["Maven", { "pom.xml": "<project/>" }, "mvn -B validate", ["mvn -B --fail-at-end test"]],
  [
    "Maven's wrapper and integration tests",
    { "pom.xml": "maven-failsafe-plugin", mvnw: "", ".mvn/wrapper/maven-wrapper.properties": "" },
    "./mvnw -B validate",
    ["./mvnw -B --fail-at-end verify"],
  ],
  ["Gradle", { "build.gradle.kts": "", gradlew: "" }, "./gradlew --version", ["./gradlew test --continue"]],
  ["one of two Java builds", { "pom.xml": "", "build.gradle": "" }, "mvn -B validate", ["mvn -B --fail-at-end test"]],
  ["RSpec", { Gemfile: "gem 'rspec'", "spec/a_spec.rb": "" }, "bundle install", ["bundle exec rspec"]],
  [
    "Rake and RuboCop",
    { Gemfile: "gem 'rubocop'", ".rubocop.yml": "", Rakefile: "Rake::TestTask.new", "test/a_test.rb": "" },
    "bundle install",
    ["bundle exec rubocop", "bundle exec rake test"],
  ],
  [
    "Rails",
    { Gemfile: "", "bin/rails": "", "config/application.rb": "", "test/a_test.rb": "" },
    "bundle install",
    ["bundle exec rails test"],
  ],
  ["no Ruby in the Gemfile of a site", { Gemfile: "gem 'jekyll'" }, null, []],
  [
    "PHPUnit",
    { "composer.json": '{"require-dev": {"phpunit/phpunit": "^9"}}', "phpunit.xml.dist": "" },
    "composer install --no-interaction",
    ["vendor/bin/phpunit"],
  ],
  [
    "a Composer script",
    { "composer.json": '{"scripts": {"test": ["@lint", "pest"]}}' },
    "composer install --no-interaction",
    ["composer test"],
  ],
  [
    "a .NET solution",
    { "Calc.sln": "", "Calc.Samples.sln": "", "tests/Calc.Tests/Calc.Tests.csproj": "" },
    "dotnet restore 'Calc.sln'",
    ["dotnet test 'Calc.sln'"],
  ],
  [
    "a .NET solution under Microsoft.Testing.Platform",
    {
      "Calc.sln": "",
      "B/B.csproj": "TUnit",
      "global.json": '\ufeff// x\n{ "test": { "runner": "Microsoft.Testing.Platform" } }',
    },
    "dotnet restore 'Calc.sln'",
    ["dotnet test --solution 'Calc.sln'"],
  ],
  [
    "a .NET project with no solution",
    { "src/A/A.csproj": "", "B/B.csproj": "Microsoft.NET.Test.Sdk" },
    "dotnet restore 'B/B.csproj'",
    ["dotnet test 'B/B.csproj'"],
  ],
  [
    "CMake, with its tests turned on",
    { "CMakeLists.txt": 'project(a)\noption(A_BUILD_TESTS "" OFF)\noption(A_FUZZ_TESTS "" OFF)\ninclude(CTest)' },
    null,
    ["cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build -j 2", CTEST],
  ],
  [
    "CMake that downloads",
    { "CMakeLists.txt": "project(a)\nenable_testing()", "tests/CMakeLists.txt": "FetchContent_Declare(b)" },
    'cmake -S . -B "$TMPDIR/cmake"',
    ["cmake -S . -B build && cmake --build build -j 2", CTEST],
  ],
  ["Elixir", { "mix.exs": '[{:jason, "~> 1.4"}]' }, expect.stringMatching(/mix deps.get$/), ["mix test"]],
  ["Elixir with no packages", { "mix.exs": "deps: []" }, null, ["mix test"]],
  ["Deno", { "deno.json": "{}", "deno.lock": "", "a_test.ts": "" }, "deno install --frozen", ["deno test -A"]],
  ["a Deno task", { "deno.jsonc": '// a\n{"tasks": {"test": "deno test",}}' }, "deno install", ["deno task test"]],
  [
    "Node beside a deno.json",
    { "deno.json": "{}", "a.test.ts": "", "package.json": '{"scripts": {"test": "a"}}' },
    "npm install --no-package-lock",
    ["npm test"],
  ],
  [
    "a script under Bun",
    { "package.json": '{"scripts": {"test": "vitest"}}', "bun.lockb": "" },
    "bun install --frozen-lockfile",
    ["bun run test"],
  ],
  ["Bun's runner", { "package.json": "{}", "bunfig.toml": "", "a.test.ts": "" }, "bun install", ["bun test"]],
  ["Django", django, PIP, ["python3 manage.py test --noinput"]],
  ["Django with pytest", { ...django, "requirements.txt": "pytest-django" }, PIP, ["python3 -m pytest"]],
  ["pytest where tox is not installed", tox, PIP, ["python3 -m pytest"]],
])("detects %s", async (_, files, setup, runs) => {
  const plan = await planOf(files);
  expect([plan.setup, plan.checks.map(({ run }) => run)]).toEqual([setup, runs]);
});

test.each([
  ["tox", tox, "tox --version", "tox -e py --develop"],
  ["nox", { "noxfile.py": "def tests(s):", "test_a.py": "" }, "nox --version", "nox -s tests --force-python python3"],
  ["poetry", { ...tox, "poetry.lock": "" }, "poetry install --no-interaction --all-extras", "python3 -m pytest"],
])("detects %s where it is installed", async (program, files, setup, run) => {
  const plan = await planOf(files, [program]);
  expect([plan.setup, plan.checks.map((check) => check.run)]).toEqual([setup, [run]]);
});

test("knows tests, settings and manifests that are programs from source", () => {
  const kinds = { test: isTest, settings: isConfiguration, program: isInstallConfiguration };
  const expected = {
    test: "a/src/test/java/A.java src/androidTest/kotlin/A.kt src/ATest.php A.Tests/B.cs spec/a_spec.rb src/a_unittest.cc",
    settings: ".rspec phpunit.xml.dist a.runsettings CMakePresets.json config/test.exs",
    program: "Gemfile a.gemspec a/pom.xml .mvn/extensions.xml buildSrc/src/A.kt A.csproj mix.exs noxfile.py",
    source:
      "src/main/java/Latest.java src/Contest.php lib/a.rb Contests/A.cs lib/a.ex src/it/words.ts src/features/support/Chat.tsx",
  };
  for (const [kind, paths] of Object.entries(expected))
    for (const path of paths.split(" "))
      expect(Object.keys(kinds).find((name) => kinds[name](path)) ?? "source", path).toBe(kind);
});

test.each([
  ["mvn -B verify -Pci && ./upload", null, /^mvn -B verify -Pci --fail-never '-Dtest=\*#omsRunsNoTest'[^&]*$/],
  ["make test", "mvn -B validate", /^mvn -B verify --fail-never/],
  ["cd api && A='b c' ./gradlew check", null, /^\(cd '.\/api' && \(export A='b c'; .*=fetch .\/gradlew check /],
  ["python -m tox -e unit -- -k a", null, /^python -m tox -e unit --notest$/],
  ["nox -s tests", null, /^nox -s tests --install-only$/],
  ["deno test -A tests", null, /^deno test --no-run -A tests$/],
  ["mvn deploy; ./gradlew publish; npm test", "npm ci", /^$/],
])("set-up fetches for the check %s", (run, setup, expected) => {
  expect(prefetchCommands({ setup, checks: [{ run }] }, new Map()).join("\n")).toMatch(expected);
});

test.each([
  [0, "NameResolutionError(\"Failed to resolve 'index.invalid'\")", true],
  [0, "NewConnectionError('[Errno 111] Connection refused')", true],
  [4, "ReadTimeoutError('Read timed out.')", false],
])("pip, with %i tries left after %s, has met an outage: %s", (left, error, isOutage) => {
  const output = `WARNING: Retrying (Retry(total=${left}, connect=None)) after connection broken by '${error}': /simple/a/
ERROR: No matching distribution found for a`;
  expect(new SetupFailure("pip install a", { exit: 1 }, output).isOutage).toBe(isOutage);
});
