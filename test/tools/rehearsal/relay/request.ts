// A request as its player reads it. Each part of a conversation is shown once.
import { fenced } from "../../../../src/platform/text.ts";

const SPEAKERS = { user: "User", system: "System", assistant: "You, earlier" };

export class Conversation {
  constructor(number) {
    this.number = number;
    this.requests = 0;
    this.shown = new Map();
  }

  /** The instructions and the messages that no earlier request had. `saveImage` returns the path of an image. */
  news(turn, saveImage) {
    const isFirst = this.requests++ === 0;
    const calls = new Map(turn.messages.flatMap(({ id, call }) => (call ? [[id, call]] : [])));
    // Players know what they replied themselves.
    const messages = turn.messages.filter(({ role }) => isFirst || role !== "assistant");
    return {
      instructions: this.unseen(instructionsOf(turn), String).join("\n\n"),
      messages: this.unseen(messages, ({ role, id, text, images }) => JSON.stringify([role, id, text.trim(), images]))
        .map((message) => describeMessage(message, calls, saveImage))
        .join("\n\n"),
    };
  }

  /** Occurrences are counted, since a user may say the same thing twice. */
  unseen(items, keyOf) {
    const counts = new Map();
    return items.filter((item) => {
      const key = keyOf(item);
      counts.set(key, (counts.get(key) ?? 0) + 1);
      if (counts.get(key) <= (this.shown.get(key) ?? 0)) return false;
      this.shown.set(key, counts.get(key));
      return true;
    });
  }
}

function instructionsOf({ systemParts, definitions, schema }) {
  const input = (tool) =>
    tool.schema ? `Input, as JSON: ${JSON.stringify(tool.schema)}` : "Input: raw text, not JSON.";
  return [
    ...systemParts.map((text) => `===== System prompt =====\n${text}`),
    ...definitions.map((tool) => `===== Tool: ${tool.name} =====\n${tool.description ?? ""}\n\n${input(tool)}`),
    ...(schema
      ? [`===== A reply with no call is your answer: JSON of this schema =====\n${JSON.stringify(schema)}`]
      : []),
  ];
}

function describeMessage({ role, id, text, call, input, failed, images = [] }, calls, saveImage) {
  const title = role === "tool" ? `${failed ? "Error from" : "Result of"} ${calls.get(id)}` : SPEAKERS[role];
  const body = call ? `Called ${call}:\n${fenced(text || JSON.stringify(input))}` : text;
  const pictures = images.map((image) => `[An image. View it: ${saveImage(image)}]`);
  return [`===== ${title} =====`, body, ...pictures].filter(Boolean).join("\n");
}
