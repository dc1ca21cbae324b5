// A responder for the endpoint that writes each request to its role's folder, and waits for a reply there.
// It knows nothing of OMS, so it serves any CLI.
import { copyFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readIfPresent, writeAtomic } from "../../../../src/platform/files.ts";
import { packagePath } from "../../../../src/platform/package.ts";
import { MalformedReply, parseReply } from "./reply.ts";
import { Conversation } from "./request.ts";

export const POLL_MS = 200;

/** Makes a player's folder, with its guide and its script from `kit/`. */
export function equip(folder, guide, script) {
  const kit = packagePath("test/tools/rehearsal/relay/kit");
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(kit, guide), join(folder, "README.md"));
  copyFileSync(join(kit, script), join(folder, script));
}

export class Relay {
  /** `roleOf(turn)` names the folder for a request. A request with no role is the CLI's own, and needs no player. */
  constructor(folder, roleOf, roles = []) {
    Object.assign(this, { folder, roleOf });
    this.counts = {};
    this.conversations = new Map();
    this.instructionFiles = new Map();
    /** The requests that have no reply yet, such as "worker/003". */
    this.open = new Set();
    for (const role of roles) this.addRole(role);
  }

  addRole(role) {
    this.counts[role] = 0;
    equip(join(this.folder, role), "player.md", "play");
  }

  respond = async (turn, hungUp) => {
    const role = this.roleOf(turn);
    if (!role) return { text: "Rehearsal" };
    if (!(role in this.counts)) this.addRole(role);
    const number = String(++this.counts[role]).padStart(3, "0");
    const stem = join(this.folder, role, number);
    writeAtomic(join(this.folder, "counts.json"), `${JSON.stringify(this.counts)}\n`);
    writeFileSync(`${stem}.request.md`, this.describe(turn, role, number, stem));
    writeFileSync(`${stem}.waiting`, "");
    this.open.add(`${role}/${number}`);
    try {
      const parts = await awaitReply(stem, turn, hungUp);
      if (parts) return { parts };
      writeFileSync(`${stem}.withdrawn`, "");
      return { hang: true };
    } finally {
      this.open.delete(`${role}/${number}`);
      rmSync(`${stem}.waiting`, { force: true });
    }
  };

  describe(turn, role, number, stem) {
    const conversation = this.conversationOf(turn, role);
    let images = 0;
    const { instructions, messages } = conversation.news(turn, ({ mediaType, data }) => {
      const path = `${stem}.image-${++images}.${mediaType.split("/")[1]}`;
      writeFileSync(path, Buffer.from(data, "base64"));
      return path;
    });
    const heading = `# Request ${number}, in conversation ${conversation.number}`;
    const blocks =
      conversation.requests === 1
        ? [`${heading}, which is new (${turn.model})`, this.pointTo(instructions, role, stem), messages]
        : [heading, instructions, messages || "Nothing is new: the last request was sent again."];
    return `${blocks.filter(Boolean).join("\n\n")}\n`;
  }

  pointTo(instructions, role, stem) {
    const known = this.instructionFiles.get(role + instructions);
    if (known) return `Your system prompt and tools are the same as in ${known}`;
    const path = `${stem}.system.md`;
    writeFileSync(path, `${instructions}\n`);
    this.instructionFiles.set(role + instructions, path);
    return `First read your system prompt and tools, whole, with a file viewer: ${path}`;
  }

  /** Sub-agents share their parent's session, and some CLIs name none. The first prompt tells those apart. */
  conversationOf({ session, messages }, role) {
    const firstReply = messages.findIndex((message) => message.role === "assistant");
    const prompt = messages.slice(0, firstReply < 0 ? undefined : firstReply).findLast((one) => one.role === "user");
    const key = JSON.stringify([role, session, !session || role === "subagent" ? prompt?.text : null]);
    if (!this.conversations.has(key)) this.conversations.set(key, new Conversation(this.conversations.size + 1));
    return this.conversations.get(key);
  }

  end() {
    writeFileSync(join(this.folder, "ended"), "");
  }
}

/** Null if the CLI hung up first. A malformed reply is set aside with its error, and another is awaited. */
async function awaitReply(stem, turn, hungUp) {
  const file = `${stem}.reply.md`;
  for (let before = null; !hungUp.aborted; await sleep(POLL_MS)) {
    const text = readIfPresent(file);
    // A file that is still being written differs from one look to the next.
    const isWhole = text && text === before;
    before = text;
    if (!isWhole) continue;
    try {
      return parseReply(text, turn);
    } catch (error) {
      if (!(error instanceof MalformedReply)) throw error;
      renameSync(file, `${stem}.refused.md`);
      writeAtomic(`${stem}.error.md`, `${error.message}\n`);
      before = null;
    }
  }
  return null;
}
