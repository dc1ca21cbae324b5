// The one place that decides what of the operator's machine a step gets. Text in the repository can only ask.
import { join } from "node:path";
import type { Wish } from "../../campaign/checks/wishes.ts";
import type { Need, Plan } from "../../campaign/verification.ts";
import type { Texts } from "../../ecosystems/manifest.ts";
import { isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { attempt } from "../../platform/errors.ts";
import { isInside } from "../../platform/files.ts";
import { INCLUDE_FILE, includedFiles } from "../../workspace/included.ts";
import { LINK_MODE, type Tree } from "../../workspace/tree.ts";
import { readSettings, SETTINGS_FILE } from "../settings.ts";
import { type Copies, copyWish, isInstalled, readCopies } from "./copies.ts";
import { Gate, type Trust } from "./gate.ts";
import { resolveLinks } from "./off-limits.ts";
import { findOutside, type Outside } from "./outside.ts";
import { ownFilesOf, trackedLinks } from "./own-files.ts";
import { type Registry, readRegistry } from "./registry.ts";
import { SECRET_NAME } from "./registry-settings.ts";
import { homeWish, mayBeSecret, portWish, readSupplies, type Supplies, variableWish, type Wanted } from "./supplies.ts";
import { type ChosenToolchains, toolchainsFor } from "./version-managers.ts";

/** All that can cross into a sandbox, by its source. `crossingFor` says which step gets which part. */
export interface Access {
  /** From the operator's PATH. */
  tools: ChosenToolchains;
  /** These three hold only what was granted. */
  supplies: Supplies;
  copies: Copies;
  outside: Outside;
  /** The operator's registry settings for an install of `manifests`, which are `tree`'s. */
  registry(manifests: Texts, tree: Tree): Registry;
  isSetupOffline: boolean;
  /** What the base asks for and the operator has not answered. */
  unanswered: Wish[];
  /** Whether any of those must be answered before anything runs. */
  mustAsk: boolean;
  /** The tree that did the asking. */
  askingTree: Tree;
  /** Changes with what was granted, and with the files of a granted folder. */
  grantsDigest: string;
  /** Values to keep out of logs. */
  secrets: string[];
}

export interface AccessRequest {
  plan: Plan;
  checkout: string;
  /** Folders that no sandbox may see. */
  hidden: readonly string[];
  trust?: Trust | undefined;
  /** For a plan that a model wrote and the operator has not seen: only the package managers' downloads get the network. */
  isSetupOffline?: boolean;
}

export async function decideAccess(
  { plan, checkout, hidden, trust = {}, isSetupOffline = false }: AccessRequest,
  base: Tree,
): Promise<Access> {
  const projectFiles = collect(({ install }) => install?.registryFiles).filter((file) => file.isAlsoInProject);
  const names = [SETTINGS_FILE, INCLUDE_FILE, ...projectFiles.map(({ path }) => path)];
  const ownFiles = await ownFilesOf(checkout, base, names, trust.ownFiles);
  const own = await wantedBy(ownFiles, checkout);
  const links = own.copy.length > 0 ? await trackedLinks(checkout) : [];
  const followsTrackedLink = (path: string): boolean =>
    links.some((link) => isInside(resolveLinks(join(checkout, path)), resolveLinks(join(checkout, link))));

  const gate = new Gate(trust);
  const supplies = readSupplies(plan, own, gate, hidden);
  const copies = readCopies(plan.copy, { checkout, own: own.copy, followsTrackedLink }, gate);
  const outside = await findOutside(base, checkout, gate);
  const variables = Object.entries(plan.env).filter(([name, value]) => own.env[name] !== value);
  const source = { setup: plan.setup, variables, checkout, ownFiles, hidden };
  if (plan.setup !== null)
    readRegistry(await base.texts(base.paths.filter(isManifest)), { ...source, links: linksOf(base) }, gate);
  const unanswered = [...gate.unanswered.values()];
  return {
    tools: toolchainsFor(checkout, hidden),
    supplies,
    copies,
    outside,
    // A candidate's manifests pass a gate of their own, so that they get what was granted and can ask for nothing.
    registry: (manifests, tree) => readRegistry(manifests, { ...source, links: linksOf(tree) }, new Gate(trust)),
    isSetupOffline,
    unanswered,
    mustAsk: unanswered.some(({ id }) => !gate.optional.has(id)),
    askingTree: base,
    grantsDigest: [isSetupOffline, ...gate.granted, ...outside.supplied.map(({ path, digest }) => path + digest)].join(
      "",
    ),
    secrets: [
      ...Object.entries(supplies.env).flatMap(([name, value]) => (mayBeSecret(name, value) ? [value] : [])),
      ...copies.secrets,
      ...Object.entries(plan.env).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : [])),
    ],
  };
}

const linksOf = ({ paths, files }: Tree): string[] => paths.filter((path) => files.get(path)?.mode === LINK_MODE);

/** What the operator's own files name. A settings file with a mistake in it names nothing. */
async function wantedBy(ownFiles: readonly string[], checkout: string): Promise<Wanted & Pick<Plan, "env">> {
  const settings = ownFiles.includes(SETTINGS_FILE) ? attempt(() => readSettings(checkout)) : null;
  const included = ownFiles.includes(INCLUDE_FILE) ? await includedFiles(checkout, checkout, isInstalled) : [];
  return {
    env: settings?.env ?? {},
    passEnv: settings?.pass_env ?? [],
    readHome: settings?.read_home ?? [],
    forwardPorts: settings?.forward_ports ?? [],
    copy: [...(settings?.copy ?? []), ...included],
  };
}

/** The wishes that a yes to these needs grants, for a front end whose own question has shown them to the operator. */
export function wishesOf(needs: readonly Need[], checkout: string): Wish[] {
  const valuesOf = (key: string): string[] =>
    needs.flatMap(({ setting }) => (setting?.key === key ? setting.values.map(String) : []));
  return [
    ...valuesOf("pass_env").map(variableWish),
    ...valuesOf("read_home").map(homeWish),
    ...valuesOf("forward_ports").map(Number).map(portWish),
    ...valuesOf("copy").map((path) => copyWish(checkout, path)),
  ];
}
