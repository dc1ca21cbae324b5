import { join } from "node:path";
import { expect, test } from "vitest";
import { judgeTool, refusalFor } from "../../src/plugin/guard/guard.ts";
import { claudeProtocol } from "../../src/plugin/hosts/claude/protocol.ts";
import { guarded, VIEW } from "./guarded.ts";

const lines = (text) => text.trim().split("\n");

const SHELL = {
  reads: lines(`
ls -la && git log --oneline -5 | head -3
grep -rn "rm -rf > x" src 2>/dev/null || true
cat .snow/oms-state/state.json 2>/dev/null | jq .stage
cd src; git -C .. diff HEAD --stat 2>&1
git branch -a; git tag --list 'v*'; git stash list
sed -n '1,20p;/one/p' a.txt | sed 's/one/two/g' | sort -u | uniq -c
awk '$1 > 2 {print $1}' a.txt
find . -name '*.txt' -exec grep -l one {} +
git ls-files | xargs wc -l
git config user.name; git reflog -5; git branch --no-merged; git stash show -p stash@{0}
for f in a.txt src/b.txt; do echo "$f: $(wc -l < $f)"; done
[[ -f a.txt && b > a ]] && bash -c 'cat a.txt'
mkdir -p .snow/oms-state/plans && echo plan | tee .snow/oms-state/plans/a.md
cd .snow/oms-state/wiki && echo entry >> log.md
git diff > /tmp/review.diff`),
  checks: lines(`
npm test
CI=1 timeout 60 npm run -s build 2>&1 | tail
python3 -m pytest -q
./run-checks 2>&1 | tail; echo $?
./run-checks`),
  edits: lines(String.raw`
sed -i s/one/1/ a.txt
sed -ni p a.txt
sed 'w c.txt' a.txt
sed 's/one/1/w c.txt' a.txt
echo x > a.txt
echo x >& a.txt
{ ls; } >> a.txt
echo x | tee a.txt
git checkout -- a.txt
git branch new
git -c core.pager=./x log
git diff --output=a.txt
GIT_EXTERNAL_DIFF=./x git diff
python3 -c "open('a.txt','w')"
r\m a.txt
"r"m a.txt
$EDITOR a.txt
echo $(touch c.txt)
cat <(rm a.txt)
ls && sh -c "eval 'rm a.txt'"
env LANG=C nice -n 5 rm a.txt
ls src | xargs rm
find . -name '*.txt' -delete
awk '{print > "c.txt"}' a.txt
sort -o a.txt a.txt
uniq a.txt c.txt
./cat a.txt
npm install
npm run lint -- --fix
npx vitest -u
npm run lint:format
pytest --snapshot-update
npx eslint --init
./run-checks > a.txt
git config user.name me
find . -name '*.js' -not -path './node_modules/*' -exec sed -i s/a/b/ {} +
echo x > .snow/oms-state/wiki/out/b.txt
cd .snow/oms-state/wiki | cat; echo x > a.txt
false && cd .snow/oms-state/wiki; echo x > a.txt
cd /tmp/no-such-folder; echo x > a.txt
f=.snow/oms-state/wiki/x; for i in 1 2; do echo x > $f; f=a.txt; done
ln -s ../../../a.txt .snow/oms-state/wiki/x
mv src/b.txt .
mv src/b.txt ~
rm -rf *
git clean -fd
git commit -m "Ignore .snow/oms-state"
echo "unclosed`),
  sealed: lines(`
sed -i s/planning/done/ .snow/oms-state/state.json
cp a.txt .snow/oms-state/state.json
cp -r src/. .snow
echo {} > ./src/../.snow/oms-state/verification-ledger.json
echo {} > .snow/oms-state/wiki/../state.json
echo {} > link/state.json
rm -rf .snow
rm -rf .
rm -rf .s*
rm -r .{snow,x}
rm .snow/*/state.json
mv .snow elsewhere
d=.snow; rm -rf "$d"
rm -rf "$SOMEWHERE/.snow"
cd .snow && cd oms-state && truncate -s0 state.json
dd if=a.txt of=link/state.json
echo .snow | xargs rm -rf
find . -name '*.json' -delete
find . ! -name '*.js' -delete
git clean -fdx
git stash --all
python3 -c "open('.snow/oms-state/state.json','w')"
sqlite3 .snow/oms-state/journal.sqlite 'drop table events'
echo {} | node dist/oh-my-snow-hook.cjs snow after-tool
oh-my-snow uninstall
echo [] > .snow/hooks/onStop.json
rm -rf ~/.oms/plugin`),
};

test.each(Object.keys(SHELL))("shell commands whose level is %s", (level) => {
  const { shell } = guarded();
  expect(SHELL[level].map((command) => [command, shell(command)]).filter(([, found]) => found !== level)).toEqual([]);
});

test("here-documents are text, unless they are a program or hold a substitution", () => {
  const { shell } = guarded();
  expect(shell("cat > .snow/oms-state/notes/a.md <<'EOF'\n$(rm a.txt) .snow/oms-state/state.json\nEOF")).toBe("reads");
  expect(shell("cat <<EOF\n$(rm a.txt)\nEOF")).toBe("edits");
  expect(shell("node <<'EOF'\nfs.rmSync('.snow/oms-state/state.json')\nEOF")).toBe("sealed");
  expect(shell(`echo ${"x".repeat(200_000)}`)).toBe("sealed");
});

test("edit tools are judged by every path, however it is sent", () => {
  const { tool, root } = guarded();
  const state = ".snow/oms-state/state.json";
  for (const filePath of [
    state,
    join(root, state),
    ["a.txt", state],
    [{ path: state }],
    JSON.stringify([{ path: state }]),
    "link/x",
    ".SNOW/oms-state/x",
    ".snow/agents/oms_critic.md",
  ]) {
    expect([filePath, tool("filesystem-replaceedit", { filePath })]).toEqual([filePath, "sealed"]);
  }
  for (const filePath of ["a.txt", [".snow/oms-state/wiki/a.md", "a.txt"], [], undefined])
    expect(tool("filesystem-create", { filePath })).toBe("edits");
  for (const folder of ["wiki", "plans", "specs", "notes"])
    expect(tool("filesystem-create", { filePath: `.snow/oms-state/${folder}/a.md` })).toBe("reads");
  expect(tool("terminal-execute", { command: "rm state.json", workingDirectory: ".snow/oms-state" })).toBe("sealed");
  expect(
    judgeTool(
      claudeProtocol.read("before-tool", {
        cwd: root,
        tool_name: "NotebookEdit",
        tool_input: { notebook_path: state },
      }),
      VIEW,
    ).level,
  ).toBe("sealed");
});

test("teams, the host's settings and other servers' tools", () => {
  const { tool } = guarded();
  expect(
    ["team-spawn_teammate", "team-merge_all_teammate_work", "team-list_tasks"].map((name) => tool(name, {})),
  ).toEqual(["edits", "edits", "reads"]);
  expect(
    ["mcp.disable", "config.set", "mcp.status"].map((command) => tool("session-command-run", { command })),
  ).toEqual(["sealed", "sealed", "reads"]);
  expect(
    ["fs-read_file", "fs-write_file", "ide2-findAndReplace", "x-frobnicate"].map((name) =>
      tool(name, { path: "a.txt" }),
    ),
  ).toEqual(["reads", "edits", "edits", "edits"]);
  expect(tool("fs-write_file", { edits: [{ path: "link/state.json" }] })).toBe("sealed");
});

test("only executing may edit, and no stage may touch what is sealed", () => {
  const stages = ["planning", "executing", "verifying", "done", "constructor"];
  const allowedIn = (level) => stages.filter((stage) => refusalFor({ level, cause: "" }, stage) === null);
  expect(["reads", "checks", "edits", "sealed"].map(allowedIn)).toEqual([stages, stages, ["executing"], []]);
});
