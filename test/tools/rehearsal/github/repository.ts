// The bare repository behind the loopback GitHub, and Git's own server for it.
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

export function createRepository(folder, defaultBranch) {
  const bare = join(folder, "repo.git");
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_DIR: bare,
    GIT_INDEX_FILE: join(folder, "index"),
  };
  const identity = ["-c", "user.name=Human", "-c", "user.email=human@example.com"];
  const run = (args, input = "") =>
    execFileSync("git", [...identity, ...args], { env, input, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const git = (...args) => run(args);
  const head = (branch) => git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`) || null;
  const tryMerge = (base, branch) =>
    spawnSync("git", ["merge-tree", "--write-tree", base, branch], { env, encoding: "utf8" });
  const advance = (branch, tree, parents, message) => {
    const commit = git("commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent]), "-m", message);
    git("update-ref", `refs/heads/${branch}`, commit);
    return commit;
  };
  git("init", "-q", "--bare", "-b", defaultBranch);

  return {
    bare,
    git,
    head,
    conflicts: (base, branch) => tryMerge(base, branch).status === 1,

    merge(base, branch) {
      return advance(base, tryMerge(base, branch).stdout.trim(), [head(base), head(branch)], `Merge ${branch}`);
    },

    /** A person's commit. A new branch starts from the default one. */
    commit(branch, files, message = "A person's change") {
      const parent = head(branch) ?? head(defaultBranch);
      git("read-tree", parent ?? "--empty");
      for (const [path, content] of Object.entries(files)) {
        git("update-index", "--add", "--cacheinfo", "100644", run(["hash-object", "-w", "--stdin"], content), path);
      }
      return advance(branch, git("write-tree"), parent ? [parent] : [], message);
    },

    /** As a ruleset would. Null accepts pushes again. */
    rejectPushes(message = "GH013: Repository rule violations found") {
      const hook = join(bare, "hooks", "pre-receive");
      if (message === null) return rmSync(hook, { force: true });
      writeFileSync(hook, `#!/bin/sh\ncat >&2 <<'END'\n${message}\nEND\nexit 1\n`, { mode: 0o755 });
    },

    /** Judges each new commit as a ruleset and push protection do, and answers in their words. */
    enforce({ signatures = false, subject = ".", secret = null, path = null }) {
      const script = `#!/bin/sh
read old new ref
refuse() { printf 'error: GH013: Repository rule violations found for %s.\\n\\n%b\\n' "$ref" "$1" >&2; exit 1; }
for commit in $(git rev-list --reverse "$new" --not --all); do
  found="\\n  Found 1 violation:\\n\\n  $commit"
  ${signatures} && ! git cat-file commit "$commit" | grep -q '^gpgsig' && refuse "- Commits must have verified signatures.$found"
  git log -1 --format=%s "$commit" | grep -q '${subject}' || refuse "- Commit message must match a given regex pattern: ${subject}$found"
  place=$(${secret !== null} && git grep -n '${secret}' "$commit" | cut -d: -f2,3)
  [ -z "$place" ] || refuse "- GITHUB PUSH PROTECTION\\n  - Push cannot contain secrets\\n   locations:\\n   - commit: $commit\\n     path: $place"
  file=$(${path !== null} && git diff-tree -r --name-only --no-commit-id "$commit" -- '${path}')
  [ -z "$file" ] || refuse "- GITHUB PUSH PROTECTION\\n  - File path is restricted\\n    Found 1 violation:\\n\\n    $file"
done
`;
      writeFileSync(join(bare, "hooks", "pre-receive"), script, { mode: 0o755 });
    },

    async serve({ method, headers }, path, search, body, login) {
      const cgi = {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: folder,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: headers["git-protocol"],
        PATH_INFO: `/repo.git${path}`,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: method,
        REMOTE_USER: login,
        CONTENT_TYPE: headers["content-type"],
        HTTP_CONTENT_ENCODING: headers["content-encoding"],
      };
      const options = { env: cgi, extendEnv: false, input: body, encoding: "buffer", stripFinalNewline: false };
      const output = Buffer.from((await execa("git", ["http-backend"], { ...options, reject: false })).stdout);
      const split = output.indexOf("\r\n\r\n");
      const lines = output.toString("latin1", 0, split).split("\r\n");
      const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ")));
      return { status: Number.parseInt(Status, 10), headers: rest, raw: output.subarray(split + 4) };
    },
  };
}
