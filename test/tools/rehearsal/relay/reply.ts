// A player's reply: text, then any tool calls. Each call is a line `@call NAME` with its input below.
import { Ajv2020 } from "ajv/dist/2020.js";

export class MalformedReply extends Error {}

const CALL_LINE = /^@call\b[ \t]*(\S*)[ \t]*/m;

/** Returns the parts of the endpoint's reply. */
export function parseReply(source, { definitions, schema }) {
  const [opening, ...rest] = source.replaceAll("\r\n", "\n").split(CALL_LINE);
  const text = opening.trim();
  const calls = [];
  for (let index = 0; index < rest.length; index += 2)
    calls.push(parseCall(rest[index], unfenced(rest[index + 1]), definitions));
  if (calls.length > 0) return text ? [{ text }, ...calls] : calls;
  if (!text) throw new MalformedReply("The reply is empty.");
  return [{ text: schema ? checkedAnswer(unfenced(text), schema) : text }];
}

function parseCall(name, input, definitions) {
  const tool = definitions.find((one) => one.name === name);
  if (!tool)
    throw new MalformedReply(`There is no tool "${name}". You have: ${definitions.map((one) => one.name).join(", ")}.`);
  if (!tool.schema) {
    if (!input) throw new MalformedReply(`${name} needs its input, on the lines below the call.`);
    return { script: input };
  }
  const value = jsonOf(input || "{}", `The input of ${name}`, "Any text goes before the first call.");
  if (value?.constructor !== Object) throw new MalformedReply(`The input of ${name} must be a JSON object.`);
  return { call: name, input: value };
}

/** The real server holds a model to the schema of its answer, so the relay does too. */
function checkedAnswer(text, schema) {
  const ajv = new Ajv2020({ strict: false, allErrors: true });
  const answer = jsonOf(
    text,
    "Your answer",
    "A reply with no call must be JSON of the answer's schema, and nothing else.",
  );
  if (ajv.validate(schema, answer)) return text;
  throw new MalformedReply(
    `Your answer does not fit its schema: ${ajv.errorsText(ajv.errors, { dataVar: "answer" })}.`,
  );
}

function jsonOf(text, what, advice) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new MalformedReply(`${what} is not valid JSON: ${error.message}. ${advice}`);
  }
}

const unfenced = (text) => text.trim().replace(/^```\w*\n([\s\S]*)\n```$/, "$1");
