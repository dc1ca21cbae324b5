// Stacks that OMS only recognises: it seals their files, and knows when no check runs their code.
import type { Ecosystem } from "./ecosystem.ts";

export const others: Ecosystem[] = [
  {
    name: "ruby",
    sources: ["*.rb"],
    paths: {
      projects: ["Gemfile", "*.gemspec"],
      lockfiles: ["Gemfile.lock"],
      dependencyOutputs: ["vendor/bundle", ".bundle"],
      tests: ["test[-_]*.rb"],
      configuration: [".rspec"],
    },
    commands: { programs: ["ruby", "bundle", "rake", "rspec"], recipes: { rake: /^Rakefile$|\.rake$/ } },
    toolchain: { probe: "ruby --version", variables: ["RBENV_VERSION"], managers: { ".rbenv": "RBENV_ROOT" } },
  },
  {
    name: "jvm",
    sources: ["*.{java,kt,scala,groovy,clj}"],
    paths: { projects: ["pom.xml", "*.gradle{,.kts}"], manifests: ["libs.versions.toml"] },
    commands: { programs: ["java", "mvn", "mvnw", "gradle", "gradlew", "sbt", "lein"] },
    install: { installers: [], buildsProject: /\bmvnw? .*install\b|publishToMavenLocal/ },
    toolchain: { probe: "java -version", folderVariables: ["JAVA_HOME"] },
  },
  {
    name: "c",
    sources: ["*.{c,cc,cpp,cxx,h,hpp}"],
    paths: { tests: ["test[-_]*.{c,cc,cpp}", "{test,tests}.c"] },
    commands: {
      programs: ["ctest", "meson", "cc", "gcc", "g++", "clang"],
      recipes: { ctest: /(^|\/)CMakeLists\.txt$/ },
    },
  },
  {
    name: "php",
    sources: ["*.php"],
    paths: { projects: ["composer.json"], lockfiles: ["composer.lock"], configuration: ["phpunit.xml{,.dist}"] },
    commands: { programs: ["php", "composer", "phpunit", "pest"] },
  },
  {
    name: "elixir",
    sources: ["*.{ex,exs}"],
    paths: { projects: ["mix.exs"], lockfiles: ["mix.lock"] },
    commands: { programs: ["mix"] },
  },
  {
    name: "deno",
    sources: ["*.{js,jsx,mjs,ts,tsx}"],
    paths: { projects: ["deno.{json,jsonc}"], lockfiles: ["deno.lock"] },
    commands: { programs: ["deno", "bun"] },
  },
  {
    name: "dart",
    sources: ["*.dart"],
    paths: { projects: ["pubspec.yaml"], lockfiles: ["pubspec.lock"] },
    commands: { programs: ["dart", "flutter"] },
  },
  {
    name: "dotnet",
    sources: ["*.{cs,fs}"],
    paths: { projects: ["*.{cs,fs}proj"] },
    commands: { programs: ["dotnet"] },
  },
  { name: "swift", sources: ["*.swift"], paths: { projects: ["Package.swift"] }, commands: { programs: ["swift"] } },
  { name: "perl", sources: ["*.{pl,pm,t}"], commands: { programs: ["perl", "prove"] } },
  { name: "lua", sources: ["*.lua"], commands: { programs: ["lua", "luajit", "busted"] } },
  { name: "haskell", sources: ["*.hs"], commands: { programs: ["cabal", "stack"] } },
  { name: "ocaml", sources: ["*.{ml,mli}"], commands: { programs: ["dune"] } },
  { name: "erlang", sources: ["*.erl"], commands: { programs: ["rebar3", "mix"] } },
  { name: "zig", sources: ["*.zig"], commands: { programs: ["zig"] } },
  { name: "r", sources: ["*.R"], commands: { programs: ["R", "Rscript"] } },
  { name: "julia", sources: ["*.jl"], commands: { programs: ["julia"] } },
];
