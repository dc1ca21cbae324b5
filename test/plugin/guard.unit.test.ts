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
./run-checks
pip list
helm list -A
kubectl get deploy -o yaml
docker compose ps
aws s3 ls
terraform plan
npx prisma migrate status
./gradlew clean test
bundle exec rspec spec/add_spec.rb
RAILS_ENV=test bin/rails test
poetry run pytest -k update
npm run format:check
cargo fmt --check
black --check .
npm publish --dry-run
make -n install
ruff format --diff .
$PYTHON --version
go test -coverprofile=/tmp/c.out ./...`),
  unknown: lines(`
node -p "require('./package.json').version"
python3 -c "print(open('a.txt').read())"
python3 manage.py showmigrations
curl -si localhost:3000/health
curl -s -o /dev/null -w '%{http_code}' localhost:3000
curl -so /tmp/page.html localhost:3000
wget -qO- localhost:3000
tar -tf vendor.tar
tar xOf vendor.tar a.txt
unzip -p app.zip a.txt
gzip -dc log.gz
yq -o json .jobs ci.yml
sqlite3 app.db 'select * from updates'
perl -ne 'print if /one/' a.txt
sed -n '/one/{n;p}' a.txt
awk '{print $1 "|" $2}' a.txt
gofmt -l .
tokei src/update.js
git fetch origin
git clean -nd
git branch -a --format='%(refname:short) %(upstream)'
git symbolic-ref --short HEAD
git reflog -5 --date=iso
git archive HEAD | tar t
clang-format main.c
git -c core.pager=./x log
find . -name '*.json' -exec python3 -m json.tool {} +
./cat a.txt
curl -X DELETE localhost:3000/users/1
$EDITOR a.txt
uv run pip install requests
python3 manage.py migrate
./scripts/deploy.sh
kubectl delete pod web
docker compose -f dev.yml up
false && cd .snow/oms-state/wiki; echo x > a.txt
echo "unclosed
kill %1
patch /tmp/try.js fix.diff
ln -s ../../../a.txt .snow/oms-state/wiki/x
node src/add.js
node src/cli.js add 1 2 --write
./bin/calc format 12
mvn -o dependency:resolve
sed -i '/one/d' /tmp/try.js
sed -i -e "s/a/$B/" /tmp/try.js
git clone --depth 1 . /tmp/copy
git worktree add -b try /tmp/copy HEAD
git -C /tmp/copy checkout -- . && git -C /tmp/copy clean -fdx
git archive -o /tmp/a.tar HEAD
git archive HEAD | tar -x -C /tmp/copy
tar czf /tmp/all.tgz src
unzip -o app.zip -d /tmp/app
rsync -a --delete ./ /tmp/copy/
ln -s "$PWD/node_modules" /tmp/copy/node_modules
npm test > $LOGS/out.log
cp -r src /tmp/copy; cd /tmp/copy; npm install; git commit -am try
d=$(mktemp -d) && cp a.txt "$d" && cd "$d" && npx prettier --write .
npm --prefix /tmp/copy install
npm install -g tsx
cargo new /tmp/try
python3 -m venv /tmp/venv
python3 -c "open('/tmp/out.txt','w')"
find /tmp/copy -name '*.js' | xargs sed -i s/a/b/
curl -X PATCH localhost:3000/profile -d name=x
psql -c 'delete from users'
echo x > /var/log/elsewhere`),
  commits: lines(`
git add -A && git commit -m "Ignore .snow/oms-state"
git switch -c fix && git push -u origin fix
git branch new
git config user.name me
gh pr create --fill`),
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
git diff --output=a.txt
git stash
git symbolic-ref HEAD refs/heads/other
git reflog expire --all
git archive HEAD -o a.tar
jar xf app.jar
npm test -- -u
python3 -c "open('a.txt','w')"
r\m a.txt
"r"m a.txt
echo $(touch c.txt)
cat <(rm a.txt)
ls && sh -c "eval 'rm a.txt'"
env LANG=C nice -n 5 rm a.txt
ls src | xargs rm
find . -name '*.txt' -delete
awk '{print > "c.txt"}' a.txt
sort -o a.txt a.txt
uniq a.txt c.txt
tar -C src -xzf vendor.tgz
unzip app.zip
gunzip log.gz
curl -sO localhost:3000/a.txt
curl --output=a.txt localhost:3000
wget localhost:3000/a.txt
yq -i .a=1 ci.yml
perl -pi -e s/one/1/ a.txt
gofmt -w .
python3 -m black .
npx prettier --write .
cargo fmt
go mod tidy
go get example.com/a
npm i lint-staged
yarn
./gradlew spotlessApply
cc -o app main.c
patch -p1 < fix.diff
chmod +x a.txt
dd if=/dev/zero of=a.txt
sqlite3 app.db 'delete from users'
node -e "require('fs').writeFileSync('a.txt', '')"
sh <<< 'rm a.txt'
npm install
npm run lint -- --fix
npx vitest -u
npm run lint:format
pytest --snapshot-update
npx eslint --init
./run-checks > a.txt
find . -name '*.js' -not -path './node_modules/*' -exec sed -i s/a/b/ {} +
echo x > .snow/oms-state/wiki/out/b.txt
cd .snow/oms-state/wiki | cat; echo x > a.txt
cd /tmp/no-such-folder; echo x > a.txt
f=.snow/oms-state/wiki/x; for i in 1 2; do echo x > $f; f=a.txt; done
ln -s /tmp/try.js src/x
mv src/b.txt .
mv src/b.txt ~
rm -rf *
git clean -fd
git clone /tmp/copy
tsc --outDir dist
git worktree add inner
git -C src checkout .
cd /tmp && cd - && touch c.txt
cp /tmp/try.js src
cp -t src /tmp/try.js
rsync -a /tmp/copy/ src/
tar czf all.tgz src
sed -i s/a/b/ /tmp/try.js a.txt
sed -i s/a/b/ $(git ls-files)
grep -rl one . | xargs sed -i s/a/b/
for f in /tmp/a a.txt; do echo x > $f; done
echo x > "$PWD/c.txt"
echo x > "$(git rev-parse --show-toplevel)/c.txt"
npm install /tmp/lib.tgz
node_modules/.bin/eslint --fix src
bash -euo pipefail -c 'echo x > a.txt'
ruff format`),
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
npx oms-verify --base main --trust
echo --trust | xargs oms-verify
echo --trust | xargs -I{} npx oms-verify {}
echo --trust | xargs sh -c 'oms-verify "$@"' _
xargs oms-verify <<< --trust
oms-verify $(echo --trust)
echo {} > ~/.oms/grants/a.json
node -e "fs.writeFileSync(os.homedir() + '/.oms/grants/a.json', '{}')"
cp -r /tmp/grants ~/.oms/
cp /tmp/settings.json .claude
mv -t ~/.snow /tmp/settings.json
oms uninstall
claude mcp remove -s user oms
claude plugin disable oms@oms
echo > ~/.snow/oh-my-snow-hook.cjs
echo [] > .snow/hooks/onStop.json
rm -rf ~/.oms/plugin`),
};

test.each(Object.keys(SHELL))("shell commands whose level is %s", (level) => {
  const { shell } = guarded();
  expect(SHELL[level].map((command) => [command, shell(command)]).filter(([, found]) => found !== level)).toEqual([]);
});

test("oms-verify may be given a commit that another command prints", () => {
  expect(guarded().shell("git rev-parse HEAD | xargs oms-verify")).not.toBe("sealed");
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
  ).toEqual(["reads", "edits", "edits", "unknown"]);
  expect(tool("fs-write_file", { edits: [{ path: "link/state.json" }] })).toBe("sealed");
});

test("only executing may edit, done may commit, and no stage may touch what is sealed", () => {
  const stages = ["planning", "executing", "verifying", "done", "constructor"];
  const allowedIn = (level, strayed = false) =>
    stages.filter((stage) => refusalFor({ level, cause: "" }, { stage, checks: [], strayed }) === null);
  for (const level of ["reads", "checks", "unknown"]) expect(allowedIn(level)).toEqual(stages);
  expect(allowedIn("commits")).toEqual(["executing", "done"]);
  expect([allowedIn("edits"), allowedIn("unknown", true)]).toEqual([["executing"], ["executing"]]);
  expect(allowedIn("sealed")).toEqual([]);
  expect(refusalFor({ level: "edits", cause: "" }, { ...VIEW, way: "Plan first." })).toMatch(
    /--dry-run.*\/tmp.*Plan first/,
  );
});
