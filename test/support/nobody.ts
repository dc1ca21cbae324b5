import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { packagePath } from "../../src/platform/package.ts";
import { tempFolder } from "./repo.ts";

const NOBODY = 65534;

/** Runs a rehearsal as a user who is not root: as `nobody` when the tests run as root, and else as whoever runs them. */
export async function rehearseAsNobody(repo, script, more = []) {
  const folder = tempFolder();
  const [home, project, scriptFile] = ["home", "project", "script.json"].map((name) => join(folder, name));
  for (const path of [home, project]) mkdirSync(path);
  writeFileSync(scriptFile, JSON.stringify(script));
  const rehearse = (root) => [
    process.execPath,
    "--import",
    "tsx",
    join(root, "test/tools/rehearsal/main.ts"),
    "--repo",
    repo,
    "--script",
    scriptFile,
    ...more,
  ];
  if (process.getuid() !== 0) return JSON.parse((await execa("env", rehearse(packagePath()))).stdout);

  chmodSync(folder, 0o755);
  await execa("chown", ["-R", `${NOBODY}:${NOBODY}`, dirname(repo), home]);
  // This checkout may lie where only root can go, so it is mounted where anyone can, for this process alone.
  const enter = `mount --bind "$0" "$1" && cd "$1" && shift && exec setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups "$@"`;
  const env = {
    HOME: home,
    PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/usr/sbin`,
    OMS_PATIENCE_SECONDS: "120",
  };
  try {
    return JSON.parse(
      (
        await execa("unshare", ["--mount", "sh", "-c", enter, packagePath(), project, ...rehearse(project)], {
          env,
          extendEnv: false,
        })
      ).stdout,
    );
  } finally {
    await execa("chown", ["-R", "0:0", dirname(repo)]);
  }
}
