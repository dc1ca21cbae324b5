import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Ecosystem } from "../ecosystem.ts";
import { jsonTable, yamlTable } from "../manifest.ts";
import { underKeys } from "../path-dependencies.ts";
import { byForeignSources, byParts } from "../sealed-parts.ts";
import { census } from "./census.ts";
import { detectNode } from "./detect.ts";
import { dialect } from "./dialect.ts";
import { withDowngrades } from "./downgrades.ts";
import { imports } from "./imports.ts";
import { install, pnpmStore } from "./install.ts";
import { compareNpmLock } from "./lockfile.ts";
import { scripts, sealedParts, VERSIONED, workspaceParts } from "./package-json.ts";
import { proof } from "./proof.ts";
import { resolvePackage, workspaces } from "./workspaces.ts";

const COREPACK = ".cache/node/corepack";
const OFFLINE = { npm_config_offline: "true", pnpm_config_verify_deps_before_run: "false" };

export const node: Ecosystem = {
  name: "node",
  sources: ["*.{js,jsx,cjs,mjs,ts,tsx,cts,mts,vue,svelte,astro}"],
  pathDependencies: {
    "package.json": underKeys(jsonTable, /ependencies$|^(overrides|resolutions|workspaces)$/),
    "pnpm-workspace.yaml": underKeys(yamlTable, /^(packages|overrides)$/),
  },
  imports,
  syntax: {
    // Jest and Vitest write their snapshots as JavaScript.
    "*.{js,cjs,mjs,jsx,snap}": { grammar: "javascript", dialect },
    "*.{ts,cts,mts}": { grammar: "typescript", dialect },
    "*.tsx": { grammar: "tsx", dialect },
  },
  paths: {
    projects: ["package.json"],
    manifests: ["pnpm-workspace.yaml", "*.prisma"],
    lockfiles: ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"],
    installConfiguration: [
      ".{npmrc,yarnrc,yarnrc.yml,pnpmfile.cjs,pnpmfile.mjs}",
      ".yarn/{releases,plugins,patches}/**",
      "patches/*.patch",
      "binding.gyp",
    ],
    dependencyOutputs: ["node_modules", ".pnp.*", ".yarn", ".yarn/{cache,unplugged,install-state.gz}"],
    incidentalOutputs: [".husky/_"],
    tests: [
      "{cypress,test-d,tap-snapshots}/**",
      "*.{test-d,tst,cy}.*",
      "{*-test,test[-_]*,test,tests}.{js,cjs,mjs,ts,mts}",
      "{setupTests,jest.setup,vitest.setup,test-setup,test.setup}.*",
    ],
    configuration: [
      "{vitest,vite,jest,ava,playwright,cypress,eslint,prettier,stylelint,xo,babel,nyc}.config.*",
      "vitest.{workspace,projects}.*",
      "{vitest,jest}.*.config.*",
      ".{mocharc,taprc,eslintrc,prettierrc,stylelintrc,babelrc,swcrc,c8rc,nycrc,oxlintrc,xo-config}{,.*}",
      ".{eslint,prettier,stylelint}ignore",
      "{,.}biome.{json,jsonc}",
      "{ts,js}config{,.*}.json",
      "{karma.conf.*,mocha.opts,node.config.json,turbo.json,nx.json,project.json}",
      "node_modules/**",
    ],
    nativeSources: ["*.{c,cc,cpp,h,hpp}"],
  },
  detect: detectNode,
  commands: {
    programs: ["node", "npm", "npx", "pnpm", "yarn"],
    staticChecks: [
      ..."eslint prettier biome oxlint xo standard stylelint knip publint attw tsc vue-tsc svelte-check".split(" "),
      ..."tsup tsdown unbuild rollup webpack esbuild babel rimraf".split(" "),
      ...["node --check", "vite build", "next build", "next lint"],
    ],
    scripts,
    launcher: "npx",
    projectName(manifest) {
      const { name } = jsonTable(manifest);
      return typeof name === "string" ? name : null;
    },
  },
  install,
  toolchain: {
    probe: "node --version",
    pins: [".nvmrc", ".node-version"],
    missingRunner: /Missing script: |ERR_PNPM_NO_SCRIPT/,
    variables: ["NODENV_VERSION"],
    managers: { ".nodenv": "NODENV_ROOT", ".volta": "VOLTA_HOME" },
    secrets: [".npmrc"],
    checkEnv: ({ network, setup, tmp }) => ({
      ...pnpmStore(setup, tmp),
      npm_config_update_notifier: "false",
      COREPACK_ENABLE_AUTO_PIN: "0",
      COREPACK_ENABLE_DOWNLOAD_PROMPT: "0",
      ...(network ? {} : OFFLINE),
    }),
    // npm's search for its own updates would show as a refused connection after commands that need no network.
    workerEnv: ({ home }) => ({
      npm_config_update_notifier: "false",
      ...(existsSync(join(home, COREPACK)) && { COREPACK_HOME: join(home, COREPACK) }),
    }),
  },
  census,
  seal: {
    fault: "debugger;var  plantedFault=undefinedName( )",
    parts: {
      "package.json": byParts(sealedParts, VERSIONED),
      "pnpm-workspace.yaml": byParts(workspaceParts, VERSIONED),
      "{package-lock,npm-shrinkwrap}.json": withDowngrades(compareNpmLock),
      "{pnpm-lock.yaml,yarn.lock}": withDowngrades(byForeignSources(/^\s*(#|deprecated:)/)),
    },
    isSourceWithTests: (text) => text.includes("import.meta.vitest"),
    runnerSettings: {
      "package.json": (text) => JSON.stringify(["jest", "mocha", "ava"].map((key) => jsonTable(text)[key])),
      "{{vite,vitest,jest,ava,playwright}.{config,workspace,projects,*.config}.*,.mocharc*}": (text) => text,
    },
    workspaces,
    resolvePackage,
  },
  proof,
};
