import type { EngineName } from "../campaign/job/events.ts";
import { claude } from "./claude/engine.ts";
import { codex } from "./codex/engine.ts";
import type { Engine } from "./engine.ts";

export const engines: Record<EngineName, Engine> = { claude, codex };
