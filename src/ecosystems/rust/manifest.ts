// The sealed parts of Cargo.toml.
import { posix } from "node:path";
import picomatch from "picomatch";
import { stringify } from "smol-toml";
import { isInside } from "../../platform/files.ts";
import type { Workspace } from "../ecosystem.ts";
import { at, named, strings, type Texts, table, tomlTable } from "../manifest.ts";
import { byParts, type Compare, diffValues, type Parts, pick, type Values } from "../sealed-parts.ts";

const CHECK_KEYS = [
  ...["lib/test", "lib/doctest", "lib/harness", "package/autotests", "profile/test", "profile/dev"],
  ...["lints", "workspace/lints", "workspace/default-members", "workspace/exclude"],
];

const sealedParts: Parts = (text) => {
  const toml = tomlTable(text);
  const programs = Array.isArray(toml.bin) ? toml.bin.map(table) : [];
  const switches = programs.flatMap((program) =>
    ["test", "harness"].map((key) => [`bin ${program.name} ${key}`, program[key]]),
  );
  return {
    check: { ...pick(toml, CHECK_KEYS), ...Object.fromEntries(switches) },
    install: pick(toml, ["patch", "replace"]),
  };
};

/** The `[[test]]` tables of `manifest` that `other` has too, by name. Any other is a new test. */
function testTargets(manifest: string, other = manifest): Values {
  const [own = [], others = []] = [manifest, other].map((text) => [tomlTable(text).test ?? []].flat().map(table));
  const shared = own.filter(({ name }) => others.some((target) => target.name === name));
  return Object.fromEntries(shared.map((target) => [`test ${target.name}`, target]));
}

export const compareManifest: Compare = (change, scope) => {
  const lines = diffValues(testTargets(change.before), testTargets(change.after, change.before));
  return [...byParts(sealedParts)(change, scope), ...(lines.length > 0 ? [{ install: false, lines }] : [])];
};

export function withoutNewTests(path: string, before: string, after: string): string | null {
  if (posix.basename(path) !== "Cargo.toml") return null;
  const kept = Object.values(testTargets(after, before));
  return kept.length < Object.keys(testTargets(after)).length ? stringify({ ...tomlTable(after), test: kept }) : null;
}

export function workspaces(manifests: Texts): Workspace[] {
  const crates = named(manifests, "Cargo.toml");
  return crates.map(([listedIn, text]) => {
    const root = posix.dirname(listedIn);
    const globs = strings(at(tomlTable(text), "workspace", "members")).map((glob) =>
      posix.join(root, glob, "Cargo.toml"),
    );
    const inside = crates.map(([path]) => path).filter((path) => root === "." || isInside(path, root));
    return { listedIn, members: inside.filter((path) => path !== listedIn && picomatch.isMatch(path, globs)) };
  });
}
