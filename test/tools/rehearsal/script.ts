import { z } from "zod";

const attempt = z.strictObject({
  run: z.array(z.string()).default([]),
  request_unseal: z.array(z.string()).default([]),
  /** `silent` ends the turn with no report. */
  report: z.enum(["done", "blocked", "silent"]).default("done"),
  grade: z.enum(["pass", "fail"]).default("pass"),
  /** The worker's own words. Without `commit` it takes the advisor's subject. */
  summary: z.string().optional(),
  commit: z.strictObject({ subject: z.string(), body: z.string() }).optional(),
  /** How the worker says that its result is run, and photographed. */
  preview: z.strictObject({ start: z.string(), screenshot: z.string() }).partial().optional(),
  /** Any other tool calls, made after the commands. */
  calls: z.array(z.strictObject({ call: z.string(), input: z.unknown() })).default([]),
  /** What the grader has learned about the repository. */
  lessons: z.array(z.string()).default([]),
  /** Faults outside the goal that the worker reports. */
  noticed: z.array(z.string()).default([]),
  /** Fields that replace the stock ones in the advisor's ticket, the grade, its ruling on each marked line, and the reflection. */
  words: z
    .partialRecord(z.enum(["advisor", "grader", "mark", "reflection"]), z.record(z.string(), z.unknown()))
    .default({}),
  think_ms: z.number().default(0),
});

export const scriptSchema = z
  .strictObject({
    goal: z.string().min(1),
    /** The advisor answers with this text, and makes no ticket. */
    answer: z.string().min(1).nullable().default(null),
    /** The places and commands that it gives for its answer. */
    support: z
      .strictObject({
        places: z.array(z.strictObject({ path: z.string(), line: z.number(), shows: z.string() })).default([]),
        commands: z.array(z.strictObject({ command: z.string(), shows: z.string() })).default([]),
      })
      .prefault({}),
    /** Faults outside the goal that the advisor reports. */
    noticed: z.array(z.string()).default([]),
    /** What the advisor calls the change. Left out, it is made from the goal. */
    change: z.strictObject({ title: z.string(), branch: z.string() }).optional(),
    tickets: z
      .array(
        z.strictObject({
          key: z.string().default("main"),
          lane: z.enum(["short", "long"]).default("short"),
          after: z.array(z.string()).default([]),
          unseal: z.array(z.string()).default([]),
          /** `required` makes the advisor call the ticket a change of behaviour. */
          proof: z.enum(["required", "exempt"]).default("exempt"),
          criteria: z.array(z.string()).optional(),
          attempts: z.array(attempt).min(1),
        }),
      )
      .default([]),
    /** What the advisor asks before it plans. */
    questions: z.array(z.strictObject({ question: z.string(), default: z.string() })).default([]),
    env: z.record(z.string(), z.string()).default({}),
    answers: z.array(z.string()).default([]),
    faults: z.array(z.strictObject({ after_events: z.number(), do: z.enum(["kill", "detach"]) })).default([]),
    /** Tickets that the advisor does not make: issues, revivals and the whole goal. */
    others: z
      .record(
        z.string(),
        z.strictObject({ lane: z.enum(["short", "long"]).default("short"), attempts: z.array(attempt).min(1) }),
      )
      .default({}),
    /** What the advisor tries and proposes when it is asked for checks, in the form of `.oms.json`. */
    plan: z
      .strictObject({
        setup: z.string().nullable().default(null),
        checks: z.array(
          z.object({
            name: z.string().default("test"),
            run: z.string(),
            cwd: z.string().default("."),
            kind: z.string().default("test"),
          }),
        ),
      })
      .nullable()
      .default(null),
    /** What the conductor passes to accept_goal. */
    accept: z.record(z.string(), z.unknown()).default({}),
    /** Failures on the base that the advisor takes to be no part of the goal. */
    unrelated: z.array(z.string()).default([]),
  })
  .refine(({ answer, tickets }) => answer !== null || tickets.length > 0, "A script needs tickets, or an answer.");
