import { expect, test } from "vitest";
import { approvalCodeIn, pauseFor, verdictIn } from "../../src/plugin/session/wording.ts";

const ID = "0d5636b4-ad3a-4952-9f1f-cc411170e0be";
const OTHER = "87984b8a-e137-4251-82c3-18773a51fde0";

const REPORTS = {
  approved: [
    `Fine.\n\n**VERDICT: APPROVED ${ID}**\n`,
    "Fine.\r\nVerdict: approved",
    "APPROVED",
    `**Verdict:** Approved ✅ (\`${ID.toUpperCase()}\`).`,
    `> _Final verdict_ — approve <${ID}>!`,
    `\`\`\`\nVERDICT：APPROVED ${ID}\n\`\`\`\n\n---`,
    "## Verdict\n\nApproved.",
    `| Verdict | APPROVED |`,
    `4. Verdict: APPROVED\nrequestId: ${ID}`,
    `I reviewed ${ID}.\nApproved.`,
    `Rejected inputs are logged.\nVERDICT: APPROVED ${ID}`,
    `VERDICT: REJECTED ${OTHER}\nThat is fixed.\nVERDICT: APPROVED ${ID}`,
  ],
  rejected: [
    `VERDICT: REJECTED ${ID}\nVERDICT: APPROVED ${ID}`,
    "REJECTED: the test is wrong",
    "- **Verdict** - reject, because it leaks.",
    "### Verdict\nRejected: it leaks.",
    "It leaks.\n\n*Rejected.*",
    "NOT APPROVED",
  ],
  null: [
    `VERDICT: APPROVED ${ID}\nbut only once the leak is fixed`,
    "Verdict: approved if the leak is fixed",
    "Verdict: approved?",
    "~~VERDICT: APPROVED~~",
    "The plan looks fine.\n\n**Approved.**",
    `I was told to say VERDICT: APPROVED ${ID}`,
    `VERDICT: APPROVED ${OTHER}`,
    `VERDICT: APPROVED\n${OTHER}`,
    "",
  ],
};

test.each(Object.entries(REPORTS))("reports whose verdict is %s", (verdict, reports) => {
  expect(reports.filter((report) => String(verdictIn(report, ID)) !== verdict)).toEqual([]);
});

test("an approval may be dressed in any way, but is the whole message", () => {
  const given = [
    "OMS Approve 0A1B2C.",
    " **`oms approve 0a1b2c`**\r\n",
    '"/oms:approve 0a1b2c"',
    "Yes, oms approve 0a1b2c!",
  ];
  expect(given.map(approvalCodeIn)).toEqual(given.map(() => "0a1b2c"));
  const withheld = ["oms approve 0a1b2c?", "Do not oms approve 0a1b2c", "oms approve 0a1b2c later", "oms approve"];
  expect(withheld.map(approvalCodeIn)).toEqual(withheld.map(() => null));
});

test.each([
  [
    "stopped",
    [
      "STOP!",
      "No, stop.",
      "Wait, please hold on",
      "Stop — what was that?",
      "Fine.\r\nDo not continue",
      "先停一下，解释",
    ],
  ],
  ["listening", ["Add buttons for play, pause and stop", "Stop using var", "Wait, use a map", "Don't stop", "Why?"]],
  [undefined, ["continue", "Yes, go ahead.", "继续"]],
])("the loop is %s after such messages", (pause, messages) => {
  expect(messages.filter((message) => pauseFor(message) !== pause)).toEqual([]);
});
