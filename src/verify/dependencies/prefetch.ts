// Some tools fetch what they need only as they run a check, and checks have no network.
import type { Plan } from "../../campaign/verification.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { ecosystems } from "../../ecosystems/registry.ts";
import { commandsIn, inFolder, stepsOf } from "./steps.ts";

/** The commands by which set-up fetches for the plan's checks. None of them runs a test. */
export function prefetchCommands({ checks, setup }: Plan, manifests: Texts): string[] {
  const commands = checks.flatMap((check: { run: string; cwd?: string }) => commandsIn(check.run, check.cwd));
  const all = ecosystems.flatMap(({ install }) => {
    if (!install?.prefetch) return [];
    const fetchFor = ({ text, folder }: { text: string; folder: string }): string[] => {
      const [, variables = "", check = ""] = text.match(/^((?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s+)*)(.*)$/s) ?? [];
      const fetch = install.prefetch?.(check);
      return fetch ? [inFolder(folder, variables ? `(export ${variables}; ${fetch})` : fetch)] : [];
    };
    const named = commands.flatMap(fetchFor);
    if (named.length > 0) return named;
    // A script or a task runner may hide the tool.
    return stepsOf(setup ?? "", install.installers, manifests).flatMap(({ installer, folder }) =>
      fetchFor({ text: installer.usualCheck?.(within(manifests, folder)) ?? "", folder }),
    );
  });
  return [...new Set(all)];
}
