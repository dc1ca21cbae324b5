// What a verdict costs in CI, where no result is stored.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/git.ts";
import { median } from "./measure.ts";
import { withProject } from "./project.ts";

/** `oms-verify` on a change to the README with an empty cache, to one plain run of the checks. */
export function measureColdDocsRatio({ rounds: count }) {
  return withProject(({ repo, home, plainMs, verifyMs }) => {
    writeFiles(repo, { "README.md": "# Prime numbers\n" });
    const ratios = Array.from({ length: count }, () => {
      rmSync(join(home, ".oms"), { recursive: true, force: true });
      return verifyMs("report") / plainMs();
    });
    return { cold_docs_ratio: median(ratios) };
  });
}
