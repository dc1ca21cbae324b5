// Stacks that OMS only recognises: it seals their files, and knows when no check runs their code.
import type { Ecosystem } from "./ecosystem.ts";
import { yamlTable } from "./manifest.ts";
import { byPattern, underKeys } from "./path-dependencies.ts";

export const others: Ecosystem[] = [
  {
    name: "dart",
    sources: ["*.dart"],
    paths: { projects: ["pubspec.yaml"], lockfiles: ["pubspec.lock"] },
    pathDependencies: { "pubspec.yaml": underKeys(yamlTable, /^path$/) },
    commands: { programs: ["dart", "flutter"] },
  },
  {
    name: "swift",
    sources: ["*.swift"],
    paths: { projects: ["Package.swift"] },
    pathDependencies: { "Package.swift": byPattern(/\.package\([^)]*path:\s*"([^"]+)/g) },
    commands: { programs: ["swift"] },
  },
  { name: "perl", sources: ["*.{pl,pm,t}"], commands: { programs: ["perl", "prove"] } },
  { name: "lua", sources: ["*.lua"], commands: { programs: ["lua", "luajit", "busted"] } },
  { name: "haskell", sources: ["*.hs"], commands: { programs: ["cabal", "stack"] } },
  { name: "ocaml", sources: ["*.{ml,mli}"], commands: { programs: ["dune"] } },
  { name: "erlang", sources: ["*.erl"], commands: { programs: ["rebar3", "mix"] } },
  { name: "zig", sources: ["*.zig"], commands: { programs: ["zig"] } },
  { name: "r", sources: ["*.R"], commands: { programs: ["R", "Rscript"] } },
  { name: "julia", sources: ["*.jl"], commands: { programs: ["julia"] } },
];
