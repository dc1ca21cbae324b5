import { expect, test } from "vitest";
import { wastedRequests } from "./wasted.ts";

const opening = { role: "user", text: "Begin. Your assignment comes with this message." };
const called = (name) => ({ role: "assistant", text: "", call: `mcp__oms__${name}` });
const turn = (messages, call) => ({ system: "# You are an OMS worker", messages, reply: { call } });

test("a request is wasted if it only fetches the assignment, or follows a report in the same launch", () => {
  const fetches = turn([opening], "mcp__oms__read_assignment");
  const follows = turn([opening, called("report")], "goals__update_goal");
  const reports = turn([opening, called("run_checks")], "mcp__oms__report");
  const resumes = turn([opening, called("report"), opening], "Bash");
  expect(wastedRequests([fetches, follows, reports, resumes])).toEqual([fetches, follows]);
});
