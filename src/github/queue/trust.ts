import { z } from "zod";
import { type CanWrite, loginSchema, timeSchema } from "../access.ts";
import type { GitHub } from "../client.ts";
import { isSameLabel } from "./listing.ts";

const eventSchema = z.object({
  id: z.number(),
  event: z.string(),
  actor: loginSchema,
  created_at: timeSchema,
  label: z.object({ name: z.string() }).nullish(),
});
type IssueEvent = z.infer<typeof eventSchema>;

const editsSchema = z
  .object({
    repository: z.object({
      issue: z.object({
        body: z.string(),
        lastEditedAt: timeSchema.nullable(),
        editor: loginSchema,
        userContentEdits: z.object({ nodes: z.array(z.object({ editedAt: timeSchema, editor: loginSchema })) }),
      }),
    }),
  })
  .transform(({ repository }) => repository.issue);

export interface Labelling {
  event: IssueEvent;
  /** Those who have changed the title since. */
  renamers: (string | null)[];
  /** When the work was last asked for: by this label, or by reopening the issue since. */
  askedMs: number;
}

/** The last time that someone applied the label. Null when GitHub has no record, as after a label is renamed. */
export async function lastLabelling(github: GitHub, number: number, label: string): Promise<Labelling | null> {
  const events = await github.list("issueEvents", { issue_number: number }, z.array(eventSchema));
  events.sort((a, b) => a.id - b.id);
  const event = events.findLast((one) => one.event === "labeled" && isSameLabel(one.label?.name ?? "", label));
  if (!event) return null;
  const renames = events.filter((one) => one.event === "renamed" && one.created_at >= event.created_at);
  const reopenedMs = events.findLast((one) => one.event === "reopened")?.created_at ?? 0;
  return { event, renamers: renames.map(({ actor }) => actor), askedMs: Math.max(event.created_at, reopenedMs) };
}

/** The visible part of the body, if someone with write access stands behind every word of the issue; otherwise why not. */
export async function trustedBody(
  github: GitHub,
  number: number,
  { event, renamers }: Labelling,
  canWrite: CanWrite,
): Promise<{ body: string } | { refusal: string }> {
  if (!(await canWrite(event.actor))) return { refusal: `${nameOf(event.actor)} labelled it, without write access.` };
  // The body comes in the same reply as its history, so no edit can slip between the two.
  const { body, lastEditedAt, editor, userContentEdits } = await github.query("edits", { number }, editsSchema);
  const edits = [...userContentEdits.nodes, { editedAt: lastEditedAt ?? 0, editor }];
  // Times are whole seconds. An edit in the label's own second may have come after it.
  const editors = edits.filter(({ editedAt }) => editedAt >= event.created_at).map((edit) => edit.editor);
  for (const login of [...renamers, ...editors]) {
    if (!(await canWrite(login)))
      return { refusal: `${nameOf(login)} edited it after the label, without write access.` };
  }
  const visible = (await import("../visible.ts")).visibleText(body);
  return visible === null
    ? { refusal: "Its Markdown is too intricate to read, and needs simplifying." }
    : { body: visible };
}

function nameOf(login: string | null): string {
  return login ?? "A deleted account";
}
