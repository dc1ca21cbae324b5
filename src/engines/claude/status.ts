import { join } from "node:path";
import { z } from "zod";
import { readPlainFile } from "../../platform/folders.ts";
import { parseJson } from "../../platform/text.ts";
import { markedProcesses } from "../../tmux/processes.ts";
import { claudeConfigFolder } from "./settings.ts";

const statusSchema = z.object({ sessionId: z.string(), status: z.string() });

/** The file in which a running Claude says what it is doing. Esc fires no hook, and shows only here. */
export class SessionStatus {
  private file: string | undefined;

  constructor(private readonly session: string) {}

  isIdle(): boolean {
    this.file ??= this.find();
    const status = this.file && this.read(this.file);
    return status === "idle" || status === "shell";
  }

  /** The files are named by process, and a Claude that was killed leaves its own behind. */
  private find(): string | undefined {
    const folder = join(claudeConfigFolder(), "sessions");
    const ours = markedProcesses((variable) => variable === `OMS_PANE=${process.env.OMS_PANE}`);
    return ours.map((pid) => join(folder, `${pid}.json`)).find((file) => this.read(file));
  }

  private read(file: string): string | null {
    const { data } = statusSchema.safeParse(parseJson(readPlainFile(file) ?? ""));
    return data?.sessionId === this.session ? data.status : null;
  }
}
