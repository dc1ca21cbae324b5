// A project under the plugin, driven in this process with the payloads that Snow sends.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import payloads from "../../fixtures/plugin/snow-payloads.json" with { type: "json" };
import { judgeTool, readGuardView, refusalFor } from "../../src/plugin/guard/guard.ts";
import { isLeft } from "../../src/plugin/guard/left.ts";
import { handleHook } from "../../src/plugin/hooks/handler.ts";
import { snow } from "../../src/plugin/hosts/snow/host.ts";
import { snowProtocol } from "../../src/plugin/hosts/snow/protocol.ts";
import { callTool } from "../../src/plugin/mcp/server.ts";
import { Project } from "../../src/plugin/project/project.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";
import { requestIdIn, scorecard, view } from "./support.ts";

/** A check with no toolchain behind it, which passes once the answer is 42. */
export const QUICK = {
  ".oms.json": JSON.stringify({ setup: null, checks: [{ name: "test", run: "sh test/check.sh" }] }),
  "test/check.sh": "grep -qx 42 answer.txt || { echo wrong on stdout; echo wrong on stderr >&2; exit 1; }\n",
  "answer.txt": "0\n",
};

export function useHome() {
  const home = join(tempFolder(), "home");
  mkdirSync(home);
  vi.stubEnv("HOME", home);
  vi.stubEnv("CLAUDE_CONFIG_DIR", "");
  vi.stubEnv("CLAUDE_PROJECT_DIR", "");
  vi.stubEnv("LC_ALL", "C");
  onTestFinished(() => vi.unstubAllEnvs());
  return home;
}

export function folderOf(files) {
  const folder = join(tempFolder(), "project");
  mkdirSync(folder);
  writeFiles(folder, files);
  return folder;
}

export const subAgentPayload = (agent, text) => ({
  ...payloads.afterSubAgent,
  toolName: `subagent-${agent}`,
  result: {
    ...payloads.afterSubAgent.result,
    content: JSON.stringify({ ...JSON.parse(payloads.afterSubAgent.result.content), result: text }),
  },
});

export const stopPayload = (content) => ({
  ...payloads.onStop,
  messages: payloads.onStop.messages.with(-1, { ...payloads.onStop.messages.at(-1), content }),
});

export function rig(root = folderOf(QUICK)) {
  const home = useHome();
  const event = (name, payload) => snowProtocol.read(name, { ...payload, cwd: root });
  const self = {
    root,
    home,
    call: (name, input = {}) => callTool(root, snow, name, input),
    prd: (action, input = {}) => self.call("prd", { action, ...input }),
    stage: (stage) => self.call("set-stage", { stage }),
    state: () => view(root, "state.json"),
    session: () => Project.during(root, snow, (project) => project.session()),
    write: (files) => writeFiles(root, files),
    /** What Snow would pass on. It shows no note. */
    async hook(name, payload) {
      const reply = await handleHook("snow", name, event(name, payload));
      return reply && reply.kind !== "note" ? reply.text : null;
    },
    /** Tells the hook of a command that has run, and wrote `files`. */
    ran(command, files = {}) {
      self.write(files);
      return self.hook("after-tool", { ...payloads.afterToolCall, args: { command } });
    },
    stop: (lastMessage = "Pausing.") => self.hook("stop", stopPayload(lastMessage)),
    user: (message) => self.hook("user-message", { ...payloads.onUserMessage, message }),
    agentSays: (agent, text) => self.hook("after-tool", subAgentPayload(agent, text)),
    guard(toolName, args) {
      const seen = readGuardView(root);
      if (!seen || isLeft(seen, null)) return null;
      return refusalFor(judgeTool(event("before-tool", { toolName, args }), seen), seen);
    },
    gate: (scope, more = {}) => self.prd("submit-gate", { scope, scorecard: scorecard(more) }),
    request: async (scope, storyId?) => requestIdIn(await self.prd("request-verification", { scope, storyId })),
    approve: (requestId, reviewerAgentId = "oms_reviewer", card = scorecard()) =>
      self.prd("submit-approval", { requestId, reviewerAgentId, verdict: "approved", scorecard: card }),
    /** Has the open review approved, asking for it first if it is not the one of `scope`. */
    async review(scope, storyId?) {
      const { review } = await self.session();
      const isOpen = review?.status === "pending" && review.scope === scope && scope !== "story";
      const requestId = isOpen ? review.requestId : await self.request(scope, storyId);
      return self.agentSays("oms_reviewer", `VERDICT: APPROVED ${requestId}`);
    },
    async toExecuting(input = {}) {
      await self.call("start", { goal: "Answer", ...input });
      return self.call("set-stage", { stage: "executing", tasks: ["Write 42"] });
    },
    /** Passes the lead's two gates. Returns the reply, which tells how the checks ended. */
    toReview(files = { "answer.txt": "42\n" }) {
      self.write(files);
      return self.gate("task-complete", { taskIds: ["task_1"], goalMet: "It is 42" });
    },
    async finish() {
      await self.review("code-quality");
      return self.review("completion");
    },
  };
  return self;
}
