import { isLeft } from "../guard/left.ts";
import { hostNamed } from "../hosts/index.ts";
import { Project } from "../project/project.ts";
import { endStoppingTurn } from "../project/restart.ts";
import { onResult } from "./after-tool.ts";
import type { Handler } from "./entry.ts";
import { onReport, tellLead } from "./report.ts";
import { onStop } from "./stop.ts";
import { onUserMessage } from "./user-message.ts";

/** Every hook that needs the journal. */
export const handleHook: Handler = (host, hook, event) =>
  Project.during(event.root, hostNamed(host), async (project) => {
    const { session } = project.state();
    if (!session) {
      if (hook === "stop" ? !event.busy : event.userText) await endStoppingTurn(project, hook === "stop");
      return null;
    }
    if (hook === "user-message" && !event.returned) return onUserMessage(project, event);
    if (isLeft(session, event.conversation) && !event.drives) return null;
    if (hook === "stop") return onStop(project, event);
    if (event.report) await onReport(project, event.report);
    if (event.returned) return tellLead(project, hook === "user-message" ? "inform" : "remark");
    return event.report ? null : onResult(project, event);
  });
