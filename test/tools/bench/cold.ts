// What a verdict costs in CI, where no result is stored.
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { writeFiles } from "../../support/git.ts";
import { median } from "./measure.ts";
import { timed, withProject } from "./project.ts";

/** `oms-verify` on a change to the README with nothing cached but the install, to one plain run of the checks. */
export function measureColdDocsRatio({ rounds: count }) {
  return withProject(({ repo, home, plainMs, verify }) => {
    writeFiles(repo, { "README.md": "# Prime numbers\n" });
    verify("report");
    const ratios = Array.from({ length: count }, () => {
      const list = `find "${home}/.oms" -type d -name verify -prune -exec find {} -mindepth 1 -maxdepth 1 \\;`;
      for (const shelf of timed(list).stdout.split("\n").filter(Boolean))
        if (basename(shelf) !== "dependencies") rmSync(shelf, { recursive: true, force: true });
      return verify("report").ms / plainMs();
    });
    return { cold_docs_ratio: median(ratios) };
  });
}
