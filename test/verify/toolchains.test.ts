import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isInside } from "../../src/platform/files.ts";
import { toolchains } from "../../src/verify/access/toolchains.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

const NEEDED = [
  ".nvm/versions/node/v20/bin/node",
  ".nvm/versions/node/v20/lib/node_modules/npm/index.js",
  ".pyenv/shims/python",
  ".pyenv/versions/3.12/bin/python",
  ".cargo/bin/cargo",
  ".rustup/toolchains/stable/bin/rustc",
  ".local/share/pipx/venvs/ruff/bin/ruff",
  ".local/share/pipx/venvs/ruff/lib/ruff.py",
  "bin/tool",
];
const PRIVATE = [
  ".cargo/credentials.toml",
  ".npmrc",
  ".nvm/versions/node/v20/etc/npmrc",
  ".ssh/id_rsa",
  ".claude/local/bin/claude",
  ".codex/auth.json",
  ".oms/config.json",
  ".local/share/keyrings/login",
  "src/diary.txt",
  "project/.venv/bin/python",
];

test("exposes what PATH names, and no credential, hidden folder or whole HOME", () => {
  const home = tempFolder();
  writeFiles(home, Object.fromEntries([...NEEDED, ...PRIVATE, ".local/bin/other"].map((path) => [path, ""])));
  symlinkSync("../share/pipx/venvs/ruff/bin/ruff", join(home, ".local/bin/ruff"));
  symlinkSync(join(home, ".claude/local/bin/claude"), join(home, ".local/bin/claude"));
  symlinkSync(home, join(home, ".local/bin/home"));
  const folders = [
    ".nvm/versions/node/v20/bin",
    ".pyenv/shims",
    ".cargo/bin",
    ".local/bin",
    "bin",
    "project/.venv/bin",
    ".ssh",
    "",
  ];
  const PATH = [...folders.map((folder) => join(home, folder)), "/tmp", ".", "/", "/usr/bin"].join(":");

  const { readPaths, env } = toolchains({ HOME: home, PATH, GITHUB_TOKEN: "x" }, [join(home, "project")]);

  const readable = (path) => readPaths.some((folder) => isInside(join(home, path), folder));
  expect(NEEDED.filter((path) => !readable(path))).toEqual([]);
  expect(PRIVATE.filter(readable)).toEqual([]);
  expect(env).toEqual({
    PATH: [...folders.slice(0, 5).map((folder) => join(home, folder)), "/usr/bin"].join(":"),
    PYENV_ROOT: join(home, ".pyenv"),
    RUSTUP_HOME: join(home, ".rustup"),
    RUSTUP_AUTO_INSTALL: "0",
    PYTHONUSERBASE: join(home, ".local"),
  });
});

test("finds the toolchains of another HOME through their variables", () => {
  const other = tempFolder();
  writeFiles(other, { "cargo/bin/cargo": "", "cargo/credentials.toml": "", "rustup/toolchains/a": "" });
  const env = {
    HOME: tempFolder(),
    PATH: join(other, "cargo/bin"),
    RUSTUP_HOME: join(other, "rustup"),
    CARGO_HOME: join(other, "cargo"),
  };
  expect(toolchains(env)).toEqual({
    readPaths: [join(other, "cargo/bin"), join(other, "rustup/toolchains")],
    env: { PATH: env.PATH, RUSTUP_HOME: env.RUSTUP_HOME, RUSTUP_AUTO_INSTALL: "0" },
  });
});

test("exposes the Java, Ruby and .NET toolchains under HOME, and none of their logins", () => {
  const home = tempFolder();
  const needed = [
    ...["bin/java", "lib/modules", "conf/security/java.security"].map((path) => `.sdkman/candidates/java/21/${path}`),
    ...["bin/m2.conf", "boot/launcher.jar", "lib/core.jar"].map((path) => `.sdkman/candidates/maven/3/${path}`),
    ...["shims/ruby", "versions/3.3/bin/ruby"].map((path) => `.rbenv/${path}`),
    ...["bin/bundle", "gems/bundler/a.rb", "specifications/bundler.gemspec"].map((path) => `.gem/ruby/3.3/${path}`),
    ...["dotnet", "host/fxr/a.so", "sdk/8/a.dll", "shared/a.dll"].map((path) => `.dotnet/${path}`),
  ];
  const logins = [".m2/settings.xml", ".gradle/gradle.properties", ".gem/credentials", ".nuget/NuGet/NuGet.Config"];
  writeFiles(home, Object.fromEntries([...needed, ...logins, "bin/other"].map((path) => [path, ""])));
  chmodSync(join(home, ".dotnet/dotnet"), 0o755);
  symlinkSync(join(home, ".dotnet/dotnet"), join(home, "bin/dotnet"));
  const folders = [
    ".sdkman/candidates/java/21/bin",
    ".sdkman/candidates/maven/3/bin",
    ".rbenv/shims",
    ".gem/ruby/3.3/bin",
    "bin",
  ];

  const { readPaths, env } = toolchains({ HOME: home, PATH: folders.map((folder) => join(home, folder)).join(":") });
  const isReadable = (path) => readPaths.some((folder) => isInside(join(home, path), folder));
  expect([...needed, ...logins].filter(isReadable)).toEqual(needed);
  expect(env).toMatchObject({ RBENV_ROOT: join(home, ".rbenv"), GEM_PATH: `${join(home, ".gem/ruby/3.3")}:` });
});
