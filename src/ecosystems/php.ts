import { delimiter } from "node:path";
import { packagePath } from "../platform/package.ts";
import type { CensusSource, Detected, Ecosystem, Files, Scripts } from "./ecosystem.ts";
import { beside, fromSyntax, moduleImport } from "./imports.ts";
import { at, jsonTable, type Table, table } from "./manifest.ts";
import { underKeys } from "./path-dependencies.ts";
import { byParts, hostsIn, listed, type Parts, pick } from "./sealed-parts.ts";

const INSTALL_SCRIPTS = ["pre", "post"].flatMap((when) =>
  ["install-cmd", "update-cmd", "autoload-dump", "package-install", "package-update"].map((name) => `${when}-${name}`),
);
const OTHER_EVENTS = ["init", "command", "pre-command-run", "pre-operations-exec", "pre-pool-create"];
const TOOL = /^(phpunit|pestphp|phpstan|vimeo|squizlabs|friendsofphp|brianium)\//;
const LINTERS = ["phpstan", "psalm", "phpcs", "php-cs-fixer", "pint", "parallel-lint", "rector"];
const WITHOUT_CODE = "--no-interaction --no-scripts --no-plugins";

const requirementsOf = (json: Table): Table => ({ ...table(json.require), ...table(json["require-dev"]) });

function detectPhp(files: Files): Detected | null {
  const json = jsonTable(files.read("composer.json"));
  const required = requirementsOf(json);
  const hasSettings = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"].some(files.has);
  if (!files.has("composer.json"))
    return hasSettings ? { setup: null, checks: [{ name: "test", run: "phpunit" }], isFallback: true } : null;
  const bin = String(at(json, "config", "bin-dir") ?? "vendor/bin").replace(/[^\w./-]|\/$/g, "");
  const folder = hasSettings ? "" : ` ${["tests", "test", "Tests"].find(files.has) ?? "."}`;
  const test = [
    at(json, "scripts", "test") && "composer test",
    required["pestphp/pest"] && `${bin}/pest`,
    required["phpunit/phpunit"] && `${bin}/phpunit${folder}`,
    required["symfony/phpunit-bridge"] && `${bin}/simple-phpunit`,
    // Another package may bring PHPUnit, or the machine may have it.
    hasSettings && "composer exec phpunit",
  ].find((command) => typeof command === "string");
  const analyses = required["phpstan/phpstan"] && ["phpstan.neon", "phpstan.neon.dist"].some(files.has);
  return {
    setup: "composer install --no-interaction",
    checks: [
      ...(analyses ? [{ name: "types", run: `${bin}/phpstan analyse --no-progress` }] : []),
      ...(test ? [{ name: "test", run: test }] : []),
    ],
  };
}

/** A script may be a list of commands, which stand here one to a line. */
const scripts: Scripts = {
  manifest: "composer.json",
  read: (text) =>
    Object.fromEntries(
      Object.entries(table(jsonTable(text).scripts)).map(([name, run]) => [name, [run].flat().join("\n")]),
    ),
  write(text, replacements) {
    const json = jsonTable(text);
    const lists = Object.entries(replacements).map(([name, run]) => [name, run?.split("\n")]);
    return JSON.stringify({ ...json, scripts: { ...table(json.scripts), ...Object.fromEntries(lists) } }, null, 4);
  },
  runners: /\bcomposer\b|^@(?!php|putenv)[\w:-]+( |$)/m,
  namedBy: (words, known) => words.map((word) => word.replace(/^@/, "")).filter((name) => known.includes(name)),
  onInstall: [...INSTALL_SCRIPTS, ...OTHER_EVENTS],
};

const composerParts: Parts = (text, scope) => {
  const json = jsonTable(text);
  const scriptsIn = (names: Iterable<string>): string[] => [...names].map((name) => `scripts/${name}`);
  const tools = Object.entries(requirementsOf(json)).filter(([name]) => TOOL.test(name));
  return {
    check: { ...Object.fromEntries(tools), ...pick(json, ["autoload-dev", ...scriptsIn(scope.scripts)]) },
    install: pick(json, ["repositories", "config", "extra", "replace", ...scriptsIn(scope.installScripts)]),
  };
};

/** Packagist serves its packages from the code hosts, so a lockfile's other sources are what stands out. */
const lockParts: Parts = (text, { hosts }) => {
  const lock = jsonTable(text);
  const packages = [lock.packages, lock["packages-dev"]].flat().map(table);
  const isUsual = (url: string): boolean =>
    hostsIn(url).some((host) => hosts.includes(host) || /^(api\.github\.com|gitlab\.com|bitbucket\.org)$/.test(host));
  const sources = packages.map((one) => String(at(one, "dist", "url") ?? at(one, "source", "url") ?? ""));
  return { install: listed(sources.filter((url) => !isUsual(url))) };
};

const census: CensusSource = {
  runners: { PHPUnit: { summary: /^(OK \([1-9]\d* tests?,|Tests: [1-9]\d*, Assertions:) /m } },
  // PHPUnit reads no options from the environment, but PHP does. An empty first entry stands for PHP's own folder.
  env: ({ append }) => ({
    PHP_INI_SCAN_DIR: [append("PHP_INI_SCAN_DIR"), packagePath("config/verify/php")].join(delimiter),
    OMS_PHP_CENSUS: packagePath("config/verify/php/census.php"),
  }),
  readJunitCase({ file, classname, name }) {
    // Pest puts the test's title after its file.
    const path = file.match(/^.*?\.phpt?(?=$|::)/)?.[0];
    return path ? { file: path, name: [classname.split(/[.\\]/).at(-1), name].filter(Boolean).join(" > ") } : null;
  },
};

export const php: Ecosystem = {
  name: "php",
  sources: ["*.php"],
  pathDependencies: { "composer.json": underKeys(jsonTable, /^repositories$/) },
  imports: {
    endings: [".php"],
    read: fromSyntax("php", ({ type, text, children }, path) => {
      // An autoloader maps the first one or two parts of a namespace to a source folder.
      if (type === "namespace_use_clause")
        return [moduleImport(children[0]?.text ?? "", (parts) => [parts.slice(1), parts.slice(2)])];
      if (!/^(require|include)(_once)?_expression$/.test(type)) return [];
      const name = text.match(/^\w+[ (]+(?:__DIR__ *\. *)?["']([^"'$]+)["']\)?$/)?.[1] ?? null;
      return [{ name, places: name ? [beside(path, name)] : [] }];
    }),
  },
  syntax: { "*.php": { grammar: "php" } },
  paths: {
    projects: ["composer.json"],
    lockfiles: ["composer.lock"],
    installConfiguration: ["composer.json"],
    tests: ["*Test.php", "*.phpt", "Tests/**/*.php"],
    configuration: [
      "{phpunit,psalm,phpcs,.phpcs}{.xml,.xml.dist,.dist.xml}",
      "phpstan*.neon{,.dist}",
      ".php-cs-fixer{,.dist}.php",
      "{pint.json,psalm-baseline.xml}",
    ],
  },
  detect: detectPhp,
  commands: {
    programs: ["php", "composer", "phpunit", "simple-phpunit", "pest", "paratest", "behat", "codecept", "phpspec"],
    staticChecks: [
      ...LINTERS.flatMap((name) => ["", "vendor/bin/", "./vendor/bin/", "php vendor/bin/"].map((way) => way + name)),
      ...["php -l", "composer validate", "composer audit"],
    ],
    scripts,
  },
  install: {
    installers: [
      {
        command: /\bcomposer (?:install|update)(?: --?[\w=-]+)*/,
        download: () => `composer install ${WITHOUT_CODE}`,
        // Without a list of packages, an update would move every one of them.
        relock(manifests) {
          const names = Object.keys(requirementsOf(jsonTable(manifests.get("composer.json"))));
          const lock = manifests.get("composer.lock");
          const added = names.filter((name) => /^[\w.-]+\/[\w.-]+$/.test(name) && !lock?.includes(`"name": "${name}"`));
          return lock ? `composer update --no-install ${WITHOUT_CODE} ${added.join(" ") || "--lock"}` : null;
        },
        portableFolder: "vendor",
        upgrades: () => ({
          lockfiles: ["composer.lock"],
          outdated: `composer outdated --locked ${WITHOUT_CODE}`,
          vulnerable: `composer audit --locked ${WITHOUT_CODE}`,
          update: (names) => `composer update --no-install --with-dependencies ${WITHOUT_CODE} ${names.join(" ")}`,
        }),
        rebuild: (manifests) => [
          "composer dump-autoload",
          ...(scripts.read(manifests.get("composer.json") ?? "")["post-install-cmd"]
            ? ["composer run-script post-install-cmd"]
            : []),
        ],
      },
    ],
    outage: /curl error (6|7|28) /,
    registryVariables: /^COMPOSER_(AUTH|CAFILE)$/,
    env: ({ tmp }) => ({ COMPOSER_CACHE_DIR: `${tmp}/composer` }),
  },
  toolchain: {
    probe: "php --version",
    managers: { ".phpenv": "PHPENV_ROOT" },
    secrets: [".composer/auth.json", ".config/composer/auth.json"],
    checkEnv: ({ network }) => ({
      COMPOSER_ALLOW_SUPERUSER: "1",
      ...(network ? {} : { COMPOSER_DISABLE_NETWORK: "1" }),
    }),
  },
  census,
  seal: {
    parts: { "composer.json": byParts(composerParts), "composer.lock": byParts(lockParts) },
    runnerSettings: { "phpunit{.xml,.xml.dist,.dist.xml}": (text) => text },
  },
};
