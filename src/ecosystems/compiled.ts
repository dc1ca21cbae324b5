import { at, type Detected, type Installer, named, type Project, tomlTable } from "./ecosystem.ts";

export function detectCargo(project: Project): Detected | null {
  if (!project.has("Cargo.toml")) return null;
  const manifest = tomlTable(project.read("Cargo.toml"));
  const clippy =
    project.has("clippy.toml") ||
    project.has(".clippy.toml") ||
    at(manifest, "lints", "clippy") ||
    at(manifest, "workspace", "lints", "clippy");
  return {
    setup: "cargo fetch",
    checks: [
      ...(clippy ? [{ name: "lint", run: "cargo clippy --workspace" }] : []),
      { name: "test", run: "cargo test --workspace --no-fail-fast" },
    ],
  };
}

export function detectGo(project: Project): Detected | null {
  if (!project.has("go.mod")) return null;
  return {
    setup: "go mod download",
    checks: [
      { name: "lint", run: "go vet ./..." },
      { name: "test", run: "go test ./..." },
    ],
  };
}

export function detectMake(project: Project): Detected | null {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].map((name) => project.read(name)).find(Boolean) ?? "";
  const targets = { build: ["build"], types: ["typecheck"], lint: ["lint"], test: ["test", "check", "tests"] };
  const checks = Object.entries(targets).flatMap(([name, choices]) => {
    const target = choices.find((choice) =>
      new RegExp(`^(?:[\\w-]+ +)*${choice}(?: +[\\w-]+)* *:(?!=)`, "m").test(makefile),
    );
    return target ? [{ name, run: `make ${target}` }] : [];
  });
  return checks.length > 0 ? { setup: null, checks } : null;
}

export const compiledInstallers: Installer[] = [
  {
    command: /\bcargo fetch(?: --?[\w=-]+)*/,
    needed: (manifests) =>
      named(manifests, "Cargo.toml").some(([, text]) => /dependencies(\.[\w-]+\]|\]\s*(#.*\s*)*[\w"])/.test(text)),
    download: () => "cargo fetch",
    relock: (manifests) => (manifests.has("Cargo.lock") ? "cargo fetch" : null),
  },
  {
    command: /\bgo mod download\b/,
    needed: () => true,
    download: () => "go mod download",
    relock: () => "go mod download all",
    // Go's build cache is keyed by content, so it spares compiling the libraries and never serves stale code.
    finish: "go vet ./...; go test -exec true ./...",
  },
];
