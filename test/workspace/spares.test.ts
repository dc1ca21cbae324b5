import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { checkOutFrom } from "../../src/verify/cache/checkouts.ts";
import { Store } from "../../src/verify/cache/store.ts";
import { Git } from "../../src/workspace/git.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { Worktree } from "../../src/workspace/worktree.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

const FILES = Object.fromEntries(Array.from({ length: 1200 }, (_, at) => [`d${at % 10}/${at}.txt`, `${at}\n`]));
const sh = (cwd, script) => execaSync("sh", ["-ec", script], { cwd }).stdout;
/** Every name, type, mode, link and content. */
const described = (folder) =>
  sh(folder, "find . -path ./.git -prune -o -printf '%p %y %m %n %l\\n' -type f -exec cksum {} + | sort");
/** A file's inode may be used again, and its time of change is not. */
const identity = (path) => statSync(path, { bigint: true }).ctimeNs;

function checkOutsOf(repo, cache = tempFolder()) {
  return (commit, work, request) =>
    Store.during(cache, async (store) => {
      const folder = join(store.newFolder(), "work");
      const tree = await Tree.read(new Git(join(repo, ".git")), commit);
      const checkout = await checkOutFrom(store, tree, { folder, origin: repo, ...request });
      const result = work(folder);
      await checkout.giveBack();
      return result;
    });
}

test("a spare becomes exactly the next tree, whatever was done to it, and keeps the files that are right", async () => {
  const repo = makeRepo({ ...FILES, ".gitignore": "*.o\n" });
  const base = git(repo, "rev-parse", "HEAD");
  sh(
    repo,
    "rm -r d9 d8/8.txt; echo file > d9; mkdir d8/8.txt; echo new > d8/8.txt/a; chmod +x d7/7.txt; ln -s d0 link",
  );
  const next = commitAll(repo);
  const outside = tempFolder();
  writeFiles(outside, { "3.txt": "outside\n" });
  const checkedOut = checkOutsOf(repo);

  const kept = await checkedOut(base, (folder) => {
    sh(
      folder,
      `cp -p d0/0.txt time; echo X > d0/0.txt; touch -r time d0/0.txt
      touch d0/left.o top.o "d0/$(printf '\\377')"; git init -q d0; mkdir d0/empty; mkfifo d0/pipe
      chmod 600 d0/10.txt; ln d0/20.txt d0/twin; rm d0/30.txt; ln -s 40.txt d0/30.txt
      mv d1 swap; mv d2 d1; mv swap d2; rm -r d3; ln -s ${outside} d3; chmod 700 d4; echo '*' > .gitignore`,
    );
    return identity(join(folder, "d5/5.txt"));
  });
  const [reused, same] = await checkedOut(
    next,
    (folder) => {
      expect(git(folder, "status", "--porcelain", "--ignored")).toBe("");
      expect(git(folder, "show", "HEAD:d5/5.txt", "HEAD:d9")).toBe("5\nfile");
      return [described(folder), identity(join(folder, "d5/5.txt"))];
    },
    { base },
  );
  expect(same).toBe(kept);
  expect(reused).toBe(await checkedOut(next, described, { mustBeNew: true }));
  expect(sh(outside, "ls; cat 3.txt")).toBe("3.txt\noutside");

  writeFiles(repo, { ".gitattributes": "*.txt eol=crlf\n" });
  expect(await checkedOut(commitAll(repo), (folder) => sh(folder, "wc -c < d5/5.txt"))).toBe("3");
});

test("worktrees and checks share their spares, unless the operator's settings change the files", async () => {
  const repo = makeRepo(FILES);
  const repository = { ...findRepository(repo), home: tempFolder() };
  mkdirSync(join(repository.home, "worktrees"));
  const checkedOut = checkOutsOf(repo, join(repository.home, "verify"));
  const base = git(repo, "rev-parse", "HEAD");
  const kept = await checkedOut(base, (folder) => identity(join(folder, "d5/5.txt")));
  writeFiles(repo, { "d0/0.txt": "changed\n" });
  const start = commitAll(repo);
  const filled = async (name) => {
    const worktree = new Worktree(repository, name);
    await worktree.link(base);
    await worktree.fill(start);
    return worktree;
  };

  const first = await filled("first");
  expect(identity(join(first.path, "d5/5.txt"))).toBe(kept);
  expect(git(first.path, "status", "--porcelain")).toBe(" M d0/0.txt");
  await first.recycle();
  git(repo, "config", "core.autocrlf", "true");
  expect(sh((await filled("second")).path, "wc -c < d5/5.txt")).toBe("3");
  expect(await checkedOut(base, (folder) => identity(join(folder, "d5/5.txt")))).toBe(kept);
});
