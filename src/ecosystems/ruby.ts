import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packagePath } from "../platform/package.ts";
import { childOf } from "../syntax/parse.ts";
import { partsOf } from "../syntax/walk.ts";
import type { CensusSource, Detected, Ecosystem, Files } from "./ecosystem.ts";
import { beside, fromSyntax, inSourceFolder, literalOf } from "./imports.ts";
import { byPattern } from "./path-dependencies.ts";
import { byForeignSources, byLines } from "./sealed-parts.ts";

const GEMS = ".gem/oms";
/** A gem from the registry, with nothing but literal versions and harmless options. */
const GEM =
  /^(gem|\w+\.add_\w*dependency)[ (]+(["'])[\w.-]+\2(, *((["'])[\w.<>=~! -]+\5|require: false|group: :\w+))*\)?$/;
const TEST_TOOL = /["'](rspec|minitest|test-unit|rubocop|standard|simplecov|rake)\b/;

function testCommand(files: Files): string | null {
  const holds = (pattern: RegExp): boolean => files.paths.some((path) => pattern.test(path));
  const declared = files.read("Gemfile") + files.read("Gemfile.lock") + files.read("Rakefile");
  if (files.has(".rspec") || (holds(/^spec\/.*_spec\.rb$/) && !/minitest/i.test(declared))) return "rspec";
  if (holds(/^spec\/.*_spec\.rb$/) && /rspec/i.test(declared)) return "rspec";
  if (!holds(/^(test|spec)\/.*\.rb$/)) return null;
  if (files.has("bin/rails") && files.has("config/application.rb")) return "rails test";
  if (/TestTask|task[ (]+:?["']?test\b/.test(files.read("Rakefile"))) return "rake test";
  return `ruby -Ilib -Itest -e 'Dir["{test,spec}/**/{test_*,*_test,*_spec}.rb"].sort.each { require "./#{_1}" }'`;
}

function detectRuby(files: Files): Detected | null {
  const test = testCommand(files);
  // Many projects in other languages have a Gemfile for their site or their release tools.
  if (!test) return null;
  if (!files.has("Gemfile")) return { setup: null, checks: [{ name: "test", run: test }], isFallback: true };
  const lints = files.has(".rubocop.yml") && /["' ]rubocop\b/.test(files.read("Gemfile") + files.read("Gemfile.lock"));
  return {
    setup: "bundle install",
    checks: [
      ...(lints ? [{ name: "lint", run: "bundle exec rubocop" }] : []),
      { name: "test", run: `bundle exec ${test}` },
    ],
  };
}

const census: CensusSource = {
  runners: {
    RSpec: { summary: /^[1-9]\d* examples?, \d+ failures?/m },
    Minitest: { summary: /^[1-9]\d* (runs|tests), \d+ assertions, /m },
  },
  env({ append }): Record<string, string> {
    const folder = packagePath("config/verify/ruby");
    // RUBYOPT has no quoting.
    return /\s/.test(folder)
      ? { RUBYOPT: append("RUBYOPT", "-roms_census"), RUBYLIB: [folder, append("RUBYLIB")].join(delimiter) }
      : { RUBYOPT: append("RUBYOPT", `-r${folder}/oms_census`) };
  },
};

export const ruby: Ecosystem = {
  name: "ruby",
  sources: ["*.rb"],
  pathDependencies: { Gemfile: byPattern(/\b(?:path|eval_gemfile)(?::|\s*=>)?[\s(]*["']([^"']+)/g) },
  imports: {
    endings: [".rb"],
    read: fromSyntax("ruby", (node, path) => {
      const method = childOf(node, "method")?.text ?? "";
      if (!/^(require|require_relative|load)$/.test(method) || childOf(node, "receiver")) return [];
      const name = literalOf(partsOf(childOf(node, "arguments"))[0]);
      return [
        { name, places: name ? [method === "require_relative" ? beside(path, name) : inSourceFolder(name)] : [] },
      ];
    }),
  },
  syntax: { "*.rb": { grammar: "ruby" } },
  paths: {
    projects: ["Gemfile", "*.gemspec"],
    lockfiles: ["Gemfile.lock"],
    installConfiguration: ["{Gemfile,*.gemspec,*.gemfile,.ruby-version}", ".bundle/config"],
    dependencyOutputs: ["vendor/bundle", ".bundle"],
    tests: ["test[-_]*.rb", "features/**/*.feature", "features/{step_definitions,support}/**/*.rb"],
    configuration: [".{rspec,rspec-local,simplecov}", ".{rubocop,rubocop_todo,standard}.yml"],
    runnerShadows: ["/lib/{minitest,rspec,test/unit}{.rb,/**}"],
    nativeSources: ["*.{c,h}"],
  },
  detect: detectRuby,
  commands: {
    programs: ["ruby", "bundle", "rake", "rspec", "rails", "cucumber"],
    staticChecks: [
      "rubocop",
      "standardrb",
      "rake rubocop",
      "srb tc",
      "steep check",
      "brakeman",
      "gem build",
      "ruby -c",
    ],
    recipes: { rake: /^Rakefile$|\.rake$/ },
  },
  install: {
    installers: [
      {
        command: /\bbundle install(?: --?[\w=-]+| \d+)*/,
        upgrades: () => ({
          lockfiles: ["Gemfile.lock"],
          outdated: "bundle outdated",
          vulnerable: "bundle-audit check --update",
          update: (names) => `bundle lock ${names.length > 0 ? "--conservative " : ""}--update ${names.join(" ")}`,
        }),
        relock: (manifests) => (manifests.has("Gemfile.lock") ? "bundle lock" : null),
      },
    ],
    outage: /Could not (reach host|fetch specs from)/,
    registryVariables: /^BUNDLE_(MIRROR__.*|SSL_CA_CERT)$/,
    registryFiles: [{ path: ".bundle/config", lines: /^(---|BUNDLE_(MIRROR__|SSL_CA_CERT))/ }],
  },
  toolchain: {
    probe: "ruby --version",
    pins: [".ruby-version"],
    missingRunner: /^bundler: command not found: /m,
    variables: ["RBENV_VERSION"],
    managers: { ".rbenv": "RBENV_ROOT" },
    secrets: [".gem/credentials", ".local/share/gem/credentials", ".bundle/config"],
    // RVM, chruby and `gem install --user-install` keep gems apart from Ruby. The empty last entry stands for Ruby's own.
    locate(roots, env) {
      const named = [env.GEM_HOME, ...(env.GEM_PATH ?? "").split(delimiter)].flatMap((folder) => folder || []);
      const folders = [...new Set([...named, ...roots.filter((root) => existsSync(join(root, "specifications")))])];
      const readPaths = folders.flatMap((folder) =>
        ["gems", "specifications", "extensions"].map((name) => join(folder, name)),
      );
      return folders.length > 0 ? { env: { GEM_PATH: [...folders, ""].join(delimiter) }, readPaths } : {};
    },
    // Unlike BUNDLE_PATH, this leaves the gems that came with Ruby in sight.
    checkEnv: ({ home }) => ({ GEM_HOME: join(home, GEMS) }),
    workerEnv: ({ home }) => (existsSync(join(home, GEMS)) ? { GEM_HOME: join(home, GEMS) } : null),
  },
  census,
  seal: {
    parts: {
      "{Gemfile,*.gemspec}": byLines({ free: GEM, tools: TEST_TOOL }),
      "Gemfile.lock": byForeignSources(),
    },
  },
};
