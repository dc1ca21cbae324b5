import { expect, test } from "vitest";
import { hasInertDownload } from "../../src/ecosystems/node/inert-download.ts";
import { pathDependenciesOf } from "../../src/ecosystems/paths.ts";

test.each([
  [
    "package.json",
    '\ufeff{"description": "../no", "scripts": {"a": "cd ../no"}, "devDependencies": {"a": "link:../lib"}}',
  ],
  ["pnpm-workspace.yaml", "# ../no\npackages:\n  - ../lib/*\n"],
  ["Cargo.toml", '[package]\nreadme = "../no"\n[dependencies]\na = { path = "../lib" } # ../no\n'],
  ["go.mod", "// a => ../no\r\nreplace a => ../lib\r\n"],
  ["go.work", "use (\n\t../lib\n)\n"],
  ["pyproject.toml", '[tool.uv.sources]\na = { path = "../lib" }\n[tool.x]\nb = "../no"\n'],
  ["requirements.txt", "# -e ../no\n-e ../lib[test]\n"],
  ["composer.json", '{"scripts": {"a": "../no"}, "repositories": [{"type": "path", "url": "../lib"}]}'],
  ["Gemfile", '# gem "b", path: "../no"\ngem "a", path: "../lib"\n'],
  ["mix.exs", '[{:a, path: "../lib"}]'],
  ["a.csproj", '<!-- <ProjectReference Include="../no" /> --><ProjectReference Include="..\\lib" />'],
  ["pom.xml", "<module>../lib</module><url>../no</url>"],
  ["settings.gradle.kts", 'includeBuild("../lib")\n// includeBuild("../no")'],
  ["CMakeLists.txt", "add_subdirectory(../lib lib)\nmessage(../no)"],
  ["deno.jsonc", '{"tasks": {"a": "../no"}, /* ../no */ "links": ["../lib"]}'],
])("%s names a dependency by path, and what it only mentions is none", (file, text) => {
  expect(pathDependenciesOf(file)(text).filter((path) => path.startsWith(".."))).toEqual(["../lib"]);
});

test.each([
  [true, ".npmrc", "; ours\r\nsave-exact=true\r\n@us:registry=https://npm.example.invalid/\r\n"],
  [
    true,
    "package.json",
    '{"repository": "git+https://a/b", "dependencies": {"a": "^1", "b": "npm:@c/d@2", "e": "workspace:*"}}',
  ],
  [true, "pnpm-workspace.yaml", "packages: [a]"],
  [false, ".npmrc", "registry=https://other.example.invalid/"],
  [false, ".npmrc", "git=./run.sh"],
  [false, ".npmrc", "strict-ssl=false"],
  [false, ".yarnrc.yml", "yarnPath: a.cjs"],
  [false, "package.json", '{"dependencies": {"a": "someone/repository"}}'],
  [false, "package.json", '{"overrides": {"a": {"b": ".."}}}'],
  [false, "package.json", "../linked.json"],
  [false, "package.json", '{"dependencies": {"a": "a.tgz"}}'],
  [false, "package-lock.json", '{"packages": {"node_modules/a": {"resolved": "github:a/b"}}}'],
  [false, "pnpm-lock.yaml", "resolution: {commit: a, repo: git@a:b, type: git}"],
  [true, "package-lock.json", '{"packages": {"node_modules/a": {"resolved": "https://npm.example.invalid/a.tgz"}}}'],
  [true, "yarn.lock", '  resolved "https://npm.example.invalid/a.tgz#1"'],
  [false, "pnpm-workspace.yaml", "pnpmfile: a.cjs"],
  [false, "yarn.lock", '  resolved "https://other.example.invalid/a.tgz"'],
])("a download is inert (%s) with %s holding %j", (isInert, file, text) => {
  expect(hasInertDownload(new Map([[file, text]]), ["npm.example.invalid"])).toBe(isInert);
});
