// Some tools fetch what they need only as they run a check, and checks have no network.
import type { Plan } from "../../campaign/verification.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { ecosystems } from "../../ecosystems/registry.ts";
import { commandsFor, stepsOf } from "./steps.ts";

/** The commands by which set-up fetches for the plan's checks. None of them runs a test. */
export function prefetchCommands({ checks, setup }: Plan, manifests: Texts): string[] {
  const all = ecosystems.flatMap(({ install }) => {
    if (!install?.prefetch) return [];
    const named = commandsFor(checks, install.prefetch);
    if (named.length > 0) return named;
    // A script or a task runner may hide the tool.
    const usual = stepsOf(setup ?? "", install.installers, manifests).map(({ installer, folder }) => ({
      run: installer.usualCheck?.(within(manifests, folder)) ?? "",
      cwd: folder,
    }));
    return commandsFor(usual, install.prefetch);
  });
  return [...new Set(all)];
}
