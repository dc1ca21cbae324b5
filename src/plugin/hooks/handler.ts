import { isLeft } from "../guard/left.ts";
import { hostNamed } from "../hosts/index.ts";
import { Project } from "../project/project.ts";
import { onResult } from "./after-tool.ts";
import type { Handler } from "./entry.ts";
import { onStop } from "./stop.ts";
import { onUserMessage } from "./user-message.ts";

/** Every hook that needs the journal. */
export const handleHook: Handler = (host, hook, event) =>
  Project.during(event.root, hostNamed(host), (project) => {
    const { session } = project.state();
    if (!session) return null;
    if (hook === "user-message") return onUserMessage(project, event);
    if (isLeft(session, event.conversation) && !event.drives) return null;
    return hook === "stop" ? onStop(project, event) : onResult(project, event);
  });
