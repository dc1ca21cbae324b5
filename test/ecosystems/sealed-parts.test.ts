import { expect, test } from "vitest";
import { withoutNewTests } from "../../src/ecosystems/cmake/lists.ts";
import { byGlob } from "../../src/ecosystems/paths.ts";
import { combine } from "../../src/ecosystems/registry.ts";
import { isUpgrade } from "../../src/ecosystems/upgrades.ts";

const FILES = {
  "pom.xml": `<project><version>1</version>
    <properties><guava.version>1</guava.version><plugin.version>3</plugin.version></properties>
    <dependencies><dependency><artifactId>junit</artifactId><version>4</version></dependency></dependencies>
    <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>\${plugin.version}</version></plugin></plugins></build>
    </project>`,
  "build.gradle": 'dependencies {\n  testImplementation "junit:junit:4"\n}\ntest {\n}\n',
  "gradle/libs.versions.toml": '[versions]\na = "1"\nb = "2"\n[plugins]\nb = { id = "b", version.ref = "b" }\n',
  Gemfile: 'source "https://rubygems.org"\ngem "rspec", "~> 3"\n',
  "composer.json": '{"require": {}, "require-dev": {"phpunit/phpunit": "^9"}, "scripts": {"test": ["phpunit"]}}',
  "A.csproj": '<Project><ItemGroup><PackageReference Include="xunit" Version="2" /></ItemGroup></Project>',
  "mix.exs": 'defp deps do\n[\n{:jason, "~> 1.4"}\n]\nend\n',
  "deno.jsonc": '{"imports": {"a": "jsr:@std/a"}, "test": {"exclude": []}}',
  "bunfig.toml": '[test]\nroot = "."\n',
  "CMakeLists.txt": "add_library(a a.c)\nadd_executable(check tests/a.c) # (\nadd_test(NAME a COMMAND check)\n",
  "pyproject.toml": '[tool.poetry.dependencies]\nsix = "1"\n',
  "package.json":
    '{"devDependencies": {"deno": "^1.9.0"}, "packageManager": "pnpm@9.1.0+sha512.ab", "c8": {"lines": 80}}',
  "package-lock.json":
    '{"packages": {"node_modules/deno": {"version": "1.9.0"}, "node_modules/a": {"version": "1.0.0"}}}',
  "pnpm-lock.yaml": "packages:\n\n  '@a/b@2.1.0':\n    resolution: {}\n",
  "yarn.lock": '"@a/b@*":\n  version "2.1.0"\n',
  "pnpm-workspace.yaml": "catalog:\n  deno: ^1.9.0\n",
  "requirements.txt": "flake8==6.1\npytest>=7,<8\n",
  "tox.ini": "[testenv]\ndeps = pytest\n",
  "shop/settings.py": "DEBUG = True\n",
};

function sealedAs(path, after, hasSetup = false) {
  const scope = {
    scripts: new Set(["test"]),
    installScripts: new Set(["post-install-cmd"]),
    words: new Set(["deno", "tox"]),
    manifests: new Map(Object.entries(FILES)),
    hosts: [],
    hasSetup,
  };
  const compare = byGlob(combine(({ seal }) => seal?.parts))(path);
  const changes = compare({ before: FILES[path], after, isNew: false }, scope);
  if (changes.length > 0 && changes.every(({ isUpgrade }) => isUpgrade)) return "an upgrade";
  return changes.some(({ install }) => install) ? "set-up" : changes.length > 0 ? "check" : "free";
}

test.each([
  ["pom.xml", "free", "<dependencies>", "$&<dependency><artifactId>guava</artifactId></dependency>"],
  ["pom.xml", "free", "<guava.version>1", "<!-- newer --><guava.version>2"],
  ["pom.xml", "check", "<version>4", "<version>3"],
  ["pom.xml", "set-up", "<properties>", "$&<skipTests>true</skipTests>"],
  ["pom.xml", "set-up", "<plugin.version>3", "<plugin.version>2"],
  ["pom.xml", "set-up", "</plugin>", "<configuration><excludes><exclude>A</exclude></excludes></configuration>$&"],
  ["build.gradle", "free", "dependencies {", '$&\n  implementation("a:b:1")\n  api libs.guava'],
  ["build.gradle", "check", "junit:4", "junit:3"],
  ["build.gradle", "set-up", "test {", "$&\n  enabled = false"],
  ["build.gradle", "set-up", "dependencies {", '$&\n  api "a:b:$version"'],
  ["gradle/libs.versions.toml", "free", '"1"', '"3"'],
  ["gradle/libs.versions.toml", "set-up", '"2"', '"3"'],
  ["Gemfile", "free", /$/, '# For colours.\ngem "rainbow", require: false\n'],
  ["Gemfile", "check", "~> 3", "~> 2"],
  ["Gemfile", "set-up", /$/, 'gem "a", git: "https://example.com/a"\n'],
  ["Gemfile", "set-up", /$/, 'gem "a"; system "make"\n'],
  ["composer.json", "free", '"require": {', '$&"a/b": "1"'],
  ["composer.json", "check", '["phpunit"]', '["phpunit --filter a"]'],
  ["composer.json", "set-up", '"scripts": {', '$&"post-install-cmd": "make",'],
  ["A.csproj", "free", "<ItemGroup>", '$&<PackageReference Include="Polly" Version="8" />'],
  ["A.csproj", "check", 'Version="2"', 'Version="1"'],
  ["A.csproj", "set-up", "<ItemGroup>", '$&<Compile Remove="ATests.cs" />'],
  ["mix.exs", "free", '1.4"}', '$&,\n{:plug, "~> 1.0", only: :test}'],
  ["mix.exs", "set-up", '"~> 1.4"', 'path: "../jason"'],
  ["deno.jsonc", "free", '"imports": {', '$&"b": "npm:b",'],
  ["deno.jsonc", "check", "[]", '["a_test.ts"]'],
  ["deno.jsonc", "set-up", "jsr:@std/a", "https://example.com/a.ts"],
  ["bunfig.toml", "check", '"."', '"none"'],
  ["CMakeLists.txt", "free", "a a.c", "a\n  b.c c.c"],
  ["CMakeLists.txt", "free", /$/, "add_executable(b tests/b.c)\nADD_TEST(NAME b COMMAND b)\n"],
  ["CMakeLists.txt", "check", "tests/a.c", "empty.c"],
  ["CMakeLists.txt", "check", "COMMAND check", "COMMAND true"],
  ["CMakeLists.txt", "check", /$/, "set_tests_properties(a PROPERTIES WILL_FAIL ON)"],
  ["pyproject.toml", "free", '"1"', '"2"'],
  ["pyproject.toml", "set-up", '"1"', '{ git = "https://example.com/six" }'],
  ["package.json", "an upgrade", "^1.9.0", "1.10.0"],
  ["package.json", "an upgrade", "9.1.0+sha512.ab", "10.0.0+sha512.cd"],
  ["package.json", "check", "^1.9.0", "^1.8.0"],
  ["package.json", "check", "^1.9.0", "*"],
  ["package.json", "check", "80", "90"],
  ["package.json", "set-up", "^1.9.0", "npm:other@2.0.0"],
  ["package.json", "set-up", "pnpm@9", "yarn@10"],
  ["package-lock.json", "an upgrade", "1.9.0", "2.0.0"],
  ["package-lock.json", "check", "1.9.0", "1.0.0"],
  ["package-lock.json", "free", '"1.0.0"', '"1.0.1"'],
  ["package-lock.json", "check", '"1.0.0"', '"0.9.0"'],
  ["package-lock.json", "free", '"node_modules/a"', '"node_modules/deno/node_modules/a": {"version": "0.1.0"}, $&'],
  ["pnpm-lock.yaml", "free", "2.1.0", "2.0.0"],
  ["pnpm-lock.yaml", "check", "2.1.0", "1.0.0"],
  ["yarn.lock", "check", "2.1.0", "1.0.0"],
  ["pnpm-workspace.yaml", "free", /$/, "overrides:\n  undici: 6.27.0\n"],
  ["pnpm-workspace.yaml", "free", /$/, "catalogs:\n  deno:\n    msw: ^2.0.0\n"],
  ["package.json", "free", '"^1.9.0"}', '$&, "peerDependencies": {"deno": "^1.9.0"}'],
  ["pnpm-workspace.yaml", "check", /$/, "overrides:\n  deno: 1.0.0\n"],
  ["package.json", "check", '"^1.9.0"}', '"^1.0.0"}, "peerDependencies": {"deno": "^1.9.0"}'],
  ["package-lock.json", "set-up", '"1.0.0"', '"1.0.1", "hasInstallScript": true'],
  ["pnpm-workspace.yaml", "an upgrade", "1.9", "2.0"],
  ["pnpm-workspace.yaml", "free", /$/, "  a: ^1.0.0\n"],
  ["pnpm-workspace.yaml", "set-up", /$/, "  a: github:a/a\n"],
  ["requirements.txt", "an upgrade", ">=7,<8", ">=8.1,<9"],
  ["requirements.txt", "check", "flake8==6.1\n", ""],
  ["requirements.txt", "set-up", "==6.1", " @ https://example.com/7.0/a.whl"],
  ["tox.ini", "set-up", "pytest", "nose"],
  ["shop/settings.py", "free", "True", "False"],
  ["shop/settings.py", "check", /$/, 'TEST_RUNNER = "shop.Lenient"'],
])("%s: a change is %s when %s becomes %s", (path, expected, from, to) => {
  const after = FILES[path].replace(from, to);
  expect(after).not.toBe(FILES[path]);
  expect(sealedAs(path, after)).toBe(expected);
});

test.each(Object.keys(FILES).filter((path) => path !== "tox.ini"))("%s may change its line endings", (path) => {
  expect(sealedAs(path, FILES[path].replaceAll("\n", "\r\n"))).toBe("free");
});

test("another commit is no higher version", () => {
  expect(isUpgrade(["-  rev: v1.2.0", "+  rev: v1.3.0"])).toBe(true);
  expect(isUpgrade(["-  rev: 1a2b3c4", "+  rev: 9f8e7d6"])).toBe(false);
});

test("a CMake list is a program that set-up may run", () => {
  expect(sealedAs("CMakeLists.txt", `${FILES["CMakeLists.txt"]}execute_process(COMMAND make)`, true)).toBe("set-up");
});

test("the sealed run's CMake lists keep new sources and name no new test", () => {
  const before = FILES["CMakeLists.txt"];
  const added = "add_executable(b tests/b.c)\ntarget_link_libraries(b a)\nadd_test(NAME b COMMAND b)\n";
  const after = before.replace("a a.c", "a a.c b.c").replace("tests/a.c", "tests/a.c tests/c.c") + added;
  expect(withoutNewTests("CMakeLists.txt", before, after).trim()).toBe(before.replace("a a.c", "a a.c b.c").trim());
});

test.each([
  [{ overrides: { undici: "6.27.0" } }, "free"],
  [{ resolutions: { "**/undici": "^6" } }, "free"],
  [{ pnpm: { overrides: { "got@<12>undici": "^6" } } }, "free"],
  [{ overrides: { deno: { undici: "6.27.0" } } }, "check"],
  [{ resolutions: { "**/deno": "1.0.0" } }, "check"],
  [{ overrides: { got: { undici: "npm:other@1" } } }, "set-up"],
  [{ pnpm: { overrides: { undici: "-" } } }, "set-up"],
  [{ pnpm: { patchedDependencies: { undici: "a.patch" } } }, "set-up"],
])("the override %j is sealed as: %s", (fields, expected) => {
  expect(sealedAs("package.json", JSON.stringify({ ...JSON.parse(FILES["package.json"]), ...fields }))).toBe(expected);
});
