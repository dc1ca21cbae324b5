import type { Upgrades } from "../install.ts";

/** `prefix` keeps a command from running any script. */
export const npmUpgrades = (prefix: string): Upgrades => ({
  lockfiles: ["package-lock.json", "npm-shrinkwrap.json"],
  // npm compares with what is installed, and passes over a development dependency that is not.
  outdated: `${prefix} npm install --ignore-scripts --no-save --loglevel=error >/dev/null && npm outdated`,
  vulnerable: "npm audit --package-lock-only",
  update: (names) => `${prefix} npm update --ignore-scripts --package-lock-only ${names.join(" ")}`,
});

export const pnpmUpgrades = (prefix: string): Upgrades => ({
  lockfiles: ["pnpm-lock.yaml"],
  outdated: `${prefix} pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile >/dev/null && pnpm outdated --recursive`,
  vulnerable: "pnpm audit",
  update: (names) => `${prefix} pnpm update --recursive --ignore-scripts --lockfile-only --no-save ${names.join(" ")}`,
});

export const yarnUpgrades = (prefix: string): Upgrades => ({
  lockfiles: ["yarn.lock"],
  outdated: "yarn outdated",
  vulnerable: "yarn audit",
  update: (names) => `${prefix} yarn upgrade --ignore-scripts ${names.join(" ")}`,
});

/** Yarn 2 and later list outdated packages only in an interactive screen. */
export const berryUpgrades = (prefix: string): Upgrades => ({
  lockfiles: ["yarn.lock"],
  vulnerable: "yarn npm audit --all --recursive",
  update: (names) => `${prefix} yarn up --recursive --mode=update-lockfile ${names.join(" ") || "'*' '@*/*'"}`,
});
