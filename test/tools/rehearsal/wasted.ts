import { messagesSinceOpening, roleOf } from "./models.ts";

const FETCHES = /^mcp__oms__(read_assignment|view_attachment)$/;
const ENDS = /^mcp__oms__(report|submit_answer)$/;

/** The requests whose reply only fetched the assignment, and those that came after their role's report or answer. */
export function wastedRequests(turns) {
  return turns.filter((turn) => {
    if (roleOf(turn) === "conductor") return false;
    const hasEnded = (message) =>
      ENDS.test(message.call) || (turn.schema && message.role === "assistant" && !message.call);
    return FETCHES.test(turn.reply?.call) || messagesSinceOpening(turn).some(hasEnded);
  });
}
