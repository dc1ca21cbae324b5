import { z } from "zod";
import { sha256 } from "../platform/digest.ts";
import { loginSchema, timeSchema, writeAccess } from "./access.ts";
import type { GitHub } from "./client.ts";
import { quoted, withoutSecrets } from "./markdown.ts";

const MAX_COMMENT_CHARS = 30_000;

export const commentSchema = z.object({
  id: z.number(),
  body: z.string().default(""),
  user: loginSchema,
  html_url: z.string(),
  updated_at: timeSchema,
});
export type Comment = z.infer<typeof commentSchema>;

export function listComments(github: GitHub, issue: number): Promise<Comment[]> {
  return github.list("comments", { issue_number: issue }, z.array(commentSchema));
}

export interface CommentRequest {
  /** An issue's number, or a pull request's. */
  issue: number;
  /** Any text that is the same on every repeat, such as the campaign, the ticket and the purpose. */
  key: string;
  /** OMS's own sentence, as Markdown. */
  lead: string;
  /** Anyone's words. They are scanned, and quoted as plain text. */
  text: string;
}

/** Returns the comment's URL. */
export async function commentOnce(github: GitHub, { issue, key, lead, text }: CommentRequest): Promise<string> {
  const marker = `<!-- oms:comment ${sha256(key).slice(0, 24)} -->`;
  const canWrite = writeAccess(github);
  for (const { body, user, html_url } of await listComments(github, issue)) {
    // A stranger's copy of the marker must not silence OMS. An app's token comments as a bot.
    if (body.startsWith(marker) && (user?.endsWith("[bot]") || (await canWrite(user)))) return html_url;
  }
  const safe = await withoutSecrets(github, { text: [text] });
  const body = `${marker}\n${lead}\n\n${quoted(safe.text.join("\n"), MAX_COMMENT_CHARS)}`.trimEnd();
  return (await github.write("addComment", { issue_number: issue, body }, commentSchema)).html_url;
}
