// A model's shell has no network, so OMS goes to the registry for it, under set-up's rules.
import { z } from "zod";
import { type Tool, tool } from "../engines/tools.ts";
import { redact } from "../platform/redact.ts";
import { clip } from "../platform/text.ts";
import type { Update } from "../verify/dependencies/upgrades.ts";
import type { JobContext } from "./context.ts";

const MAX_DIFF_CHARS = 6000;
const EXIT_NOTE =
  "Most package managers exit with 1 when they have something to list. Unless the output shows an error, that is no failure.";

/** `current` gives the commit of the files to ask about. */
export function registryTool(context: JobContext, base: string, current: () => string | Promise<string>): Tool {
  return tool(
    "check_dependencies",
    "Ask the package registry which dependencies are outdated, or have known vulnerabilities. It changes nothing.",
    z.object({ question: z.enum(["outdated", "vulnerable"]) }),
    ({ question }) =>
      context.busy("Asking the registry", async () => {
        const answer = await context.verifier.askRegistry(await current(), base, question);
        return `${answer}\n\n${EXIT_NOTE}`;
      }),
  );
}

export function installTool(
  context: JobContext,
  current: () => Promise<string>,
  install: (commit: string, update?: Update) => Promise<void>,
): Tool {
  const update = z
    .array(z.string().min(1).max(300))
    .max(200)
    .optional()
    .describe('Packages to move to the newest version that the manifests allow, direct or not. ["*"] moves all.');
  return tool(
    "install_dependencies",
    "Install what the manifests now ask for into your worktree, and bring the lockfile in line. Locked versions stay, unless you name them in `update`.",
    z.object({ update }),
    ({ update: names = [] }) =>
      context.busy("Installing dependencies", async () => {
        const before = await current();
        await install(before, names.includes("*") ? "all" : names.length > 0 ? names : undefined);
        const options = ["--stat", "--patch", "--unified=1", "--no-ext-diff", "--no-textconv"];
        const diff = await context.services.git.text(["diff-tree", ...options, before, await current()]);
        if (diff) return `Installed. These files changed:\n${redact(clip(diff, MAX_DIFF_CHARS))}`;
        return names.length > 0
          ? "Installed. Nothing changed: the manifests allow no newer version."
          : "Installed. No lockfile changed. To move a package within its range, name it in `update`.";
      }),
  );
}
