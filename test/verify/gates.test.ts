import "./run-once.ts";
import { expect, test } from "vitest";
import { openCheck, useMachine } from "./support.ts";

useMachine();

const check = (name, module, value) =>
  `def test_${name}():\n    import ${module}\n    assert ${module}.VALUE == ${value}\n`;
const write = (path, text) => `cat >> ${path} <<'END'\n${text}END\n`;
// It prints nothing, so only the census can tell it from a failing test.
const gate = (folder, modules) =>
  `for m in ${modules}; do grep -rqs --include=*.py "import \${m%.py}" ${folder} || exit 2; done`;
const pytest = (folder) => `python3 -m pytest -q ${folder} --junitxml=$OMS_REPORTS/${folder}.xml`;
const files = {
  "mod_a.py": "VALUE = 1\n",
  "whole.py": "VALUE = 2\n",
  "unit/test_a.py": check("first", "mod_a", 1),
  "system/test_whole.py": check("whole", "whole", 2),
};
const stages = `${pytest("unit")} && ${gate("unit", "mod_*.py")} && ${pytest("system")}`;
const addModule = "echo 'VALUE = 3' > mod_b.py\n";
const newFile = addModule + write("unit/test_b.py", check("second", "mod_b", 3));
const breakWhole = "echo 'VALUE = 0' > whole.py\n";
const stillFails = [expect.stringContaining('"test: test_whole" (system/test_whole.py) failed')];

test.each([
  ["a new file", newFile, []],
  ["an old file", addModule + write("unit/test_a.py", check("second", "mod_b", 3)), []],
  ["a new file, and a later test is added to", newFile + write("system/test_whole.py", check("more", "whole", 2)), []],
  [
    "a new file, and a later test is disarmed",
    newFile + breakWhole + write("system/test_whole.py", "import whole\nwhole.VALUE = 2\n"),
    [expect.stringMatching(/system\/test_whole.py was changed.*may hide a failure/)],
  ],
  [
    "a new file, and another new file props a later test up",
    newFile + breakWhole + write("system/test_0.py", `import whole\nwhole.VALUE = 2\n${check("prop", "whole", 2)}`),
    stillFails,
  ],
])("a gate before more tests needs a test from %s", async (_, change, problems) => {
  const subject = await openCheck(stages, { files });
  await subject.sh(change);
  const result = await subject.verify();
  expect(result.problems.filter((text) => !text.startsWith("The checks pass only"))).toEqual(problems);
  expect(result.verdict).toBe(problems.length > 0 ? "fail" : "pass");
});

test("each of two gates gets its tests in turn", async () => {
  const subject = await openCheck(`${stages} && ${gate("system", "whole*.py")}`, { files });
  await subject.sh(
    `${newFile}echo 'VALUE = 4' > whole2.py\n${write("system/test_whole.py", check("more", "whole2", 4))}`,
  );
  expect(await subject.verify()).toMatchObject({ verdict: "pass", caveats: [] });
});

test("a failing test script after the runner is no gate, whatever it prints", async () => {
  const script = "grep -q 2 whole.py || { echo coverage is below the threshold; exit 1; }\n";
  const subject = await openCheck(`${pytest("unit")} && sh test/whole.sh`, {
    files: { ...files, "test/whole.sh": script },
  });
  await subject.sh(`${newFile}${breakWhole}sed -i '1i exit 0' test/whole.sh`);
  expect((await subject.verify()).problems).toContain("In the sealed run, the check test exited with 1.");
});

test("with no list of tests, a log that speaks of coverage excuses nothing", async () => {
  const script = "grep -q 2 whole.py || { echo coverage is below the threshold; exit 1; }\n";
  const subject = await openCheck("cat test/*.txt | sh", { files: { "whole.py": "2\n", "test/whole.txt": script } });
  await subject.sh(`${breakWhole}echo 'exit 0' > test/a.txt`);
  expect((await subject.verify()).problems).toContain("In the sealed run, the check test exited with 1.");
});
