// The structured replies that each role may give. Codex's strict output needs every property required, so none of theirs is optional.
import { z } from "zod";
import { oneLine } from "../platform/text.ts";
import { MAX_ADVISOR_QUESTIONS, MAX_PARTS, WHOLE_KEY } from "./limits.ts";

const prose = z.string().min(1).max(20_000);
const path = z.string().min(1).max(1000);

export const unsealSchema = z.object({ path, reason: z.string().min(1).max(2000) });
export type Unseal = z.infer<typeof unsealSchema>;

const briefSchema = z.object({
  key: z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$/),
  title: z.string().min(1).max(200),
  lane: z.enum(["short", "long"]),
  approach: prose,
  criteria: z.array(z.string().min(1).max(2000)).min(1).max(50),
  after: z.array(z.string()).max(MAX_PARTS),
  unseal: z.array(unsealSchema).max(500),
  /** Whether the ticket changes behaviour, and so needs a test that goes from red to green. */
  proof: z.object({ required: z.boolean(), reason: z.string().min(1).max(2000) }),
});
/** Released journals hold no `proof`. */
export const storedBriefSchema = briefSchema.partial({ proof: true });
export type Brief = z.infer<typeof storedBriefSchema>;
export type Lane = Brief["lane"];

/** For the whole goal or issue, however it is split. */
const changeSchema = z.object({
  title: briefSchema.shape.title,
  branch: z.string().regex(/^[a-z0-9][a-z0-9-]{0,49}$/),
});
export type Change = z.infer<typeof changeSchema>;

const questionsSchema = z
  .array(z.object({ question: z.string().min(1).max(1000), default: z.string().min(1).max(500) }))
  .max(MAX_ADVISOR_QUESTIONS);
export type AdvisorQuestions = z.infer<typeof questionsSchema>;

/** What a role has learned about the repository, for the notes file. */
export const lessonsSchema = z.array(z.string().min(1).max(300)).max(3);

/** Faults outside the goal that a role came upon, a sentence each. */
export const noticedSchema = z.array(z.string().min(1).max(1000)).max(10);

const shows = z.string().min(1).max(500);
/** What a goal that needs no change ends in. OMS looks up each place, and sees each command run. */
export const draftAnswerSchema = z.object({
  text: prose,
  places: z.array(z.object({ path, line: z.int().min(1), shows })).max(30),
  commands: z.array(z.object({ command: z.string().min(1).max(20_000), shows })).max(5),
});
export type DraftAnswer = z.infer<typeof draftAnswerSchema>;

const adviceOf = (maxTickets: number) =>
  z.object({
    change: changeSchema,
    tickets: z.array(briefSchema).min(1).max(maxTickets),
    unrelated_failures: z.array(z.string()).max(10_000),
  });

/** Advice as the journal holds it. */
export const adviceSchema = adviceOf(MAX_PARTS)
  .partial({ change: true })
  .extend({
    tickets: z.array(storedBriefSchema).max(MAX_PARTS),
    questions: questionsSchema.optional(),
  });
export type Advice = z.infer<typeof adviceSchema>;

/** What an advisor may give besides one ticket: several, questions for the operator, or an answer that ends the goal. */
export interface AdvisorOptions {
  maySplit: boolean;
  mayAsk: boolean;
  mayAnswer: boolean;
}
export type AdvisorReply = Advice & { answer?: DraftAnswer | null; noticed: string[] };

export function advisorReplySchema({ maySplit, mayAsk, mayAnswer }: AdvisorOptions): z.ZodType<AdvisorReply> {
  const maxTickets = maySplit ? MAX_PARTS : 1;
  const schema = adviceOf(maxTickets).extend({
    ...((mayAsk || mayAnswer) && { tickets: z.array(briefSchema).max(maxTickets) }),
    ...(mayAsk && { questions: questionsSchema.default([]) }),
    ...(mayAnswer && { answer: draftAnswerSchema.nullable().default(null) }),
    noticed: noticedSchema.default([]),
  }) as z.ZodType<AdvisorReply>;
  return schema.superRefine((reply, context) => {
    const message = kindMistake(reply) ?? (maySplit ? graphMistake(reply.tickets) : null);
    if (message) context.addIssue({ code: "custom", path: ["tickets"], message });
  });
}

function kindMistake({ tickets, questions = [], answer }: AdvisorReply): string | null {
  const isEmpty = tickets.length + questions.length === 0;
  if (answer)
    return isEmpty ? null : "An answer ends the goal. Leave `tickets` and `questions` empty, or give no answer.";
  return isEmpty ? "Give a ticket, or else a question or an answer where the assignment allows one." : null;
}

function graphMistake(briefs: readonly Brief[]): string | null {
  const keys = new Set([WHOLE_KEY]);
  for (const { key } of briefs) {
    if (keys.has(key)) return `The key "${key}" is taken.`;
    keys.add(key);
  }
  keys.delete(WHOLE_KEY);
  for (const { key, after } of briefs) {
    const unknown = after.find((other) => !keys.has(other));
    if (unknown !== undefined) return `"${key}" comes after "${unknown}", which is not a ticket.`;
  }
  let waiting = briefs;
  while (waiting.length > 0) {
    const stuck = waiting.filter(({ after }) => waiting.some(({ key }) => after.includes(key)));
    if (stuck.length === waiting.length)
      return `These tickets form a cycle: ${stuck.map(({ key }) => key).join(", ")}.`;
    waiting = stuck;
  }
  return null;
}

export const reflectionSchema = z.object({
  reflection: prose,
  lessons: lessonsSchema.default([]),
  noticed: noticedSchema.default([]),
});

export const rulingSchema = z.object({ unseal: z.array(unsealSchema).max(500), explanation: prose });

export const unsealRequestSchema = z.object({ paths: z.array(path).min(1).max(500), reason: prose });
export type UnsealRequest = z.infer<typeof unsealRequestSchema>;

export const commitMessageSchema = z.object({
  subject: z.string().trim().min(1).max(200),
  body: z.string().max(20_000),
});
export type CommitMessage = z.infer<typeof commitMessageSchema>;

const command = z.string().min(1).max(4000);
const MAX_START_CHARS = 500;
/** How to look at a result. */
export const previewSchema = z.object({
  // The operator approves this by sight. A terminal would hide an escape sequence, and blank lines push text out of view.
  start: command
    .refine((text) => text === oneLine(text, MAX_START_CHARS), {
      message: `Give one line of at most ${MAX_START_CHARS} visible characters, with single spaces.`,
    })
    .optional()
    .describe("The one command with which a person runs the app, such as `npm run dev`."),
  screenshot: command
    .optional()
    .describe(
      "For a change that users see: a run_command that you have tried, which saves screenshots of it in $OMS_IMAGES. OMS runs it on the code before and after your change, so it must need no new file.",
    ),
});
export type Preview = z.infer<typeof previewSchema>;

/** This is a tool's input, and no strict output. */
export const reportSchema = z.object({
  status: z.enum(["done", "blocked"]),
  summary: prose,
  commit: commitMessageSchema.optional(),
  answers: z
    .array(z.string().min(1).max(2000))
    .optional()
    .describe("When the assignment has review notes: one answer for each, in their order."),
  preview: previewSchema.optional().describe("When the project is an app that a person can run or look at."),
  noticed: noticedSchema.optional().describe("Faults outside the goal that you came upon and left, a sentence each."),
});
export type Report = z.infer<typeof reportSchema>;
