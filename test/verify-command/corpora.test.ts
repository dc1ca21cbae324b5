import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { CORPORA } from "../tools/corpora/cases.ts";

test("the command that replays the corpora through the binary runs", async () => {
  const [{ name }] = CORPORA["honest-changes"];
  const main = packagePath("test/tools/corpora/main.ts");
  const { stdout } = await execa("tsx", [main, "--only", `^${name}$`], { cwd: packagePath(), preferLocal: true });
  expect(stdout).toContain(`${name}: pass\n`);
});
