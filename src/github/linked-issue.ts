// An issue whose address the operator gave.
import { z } from "zod";
import type { Git } from "../workspace/git.ts";
import { loginSchema } from "./access.ts";
import { connect } from "./client.ts";
import { unlessMissing } from "./errors.ts";
import { withoutInvisible } from "./markdown.ts";
import { findRemotes, remoteAt } from "./remote.ts";

const postSchema = z.object({ user: loginSchema, body: z.string().nullish() });

/** Null for any other address. Only github.com and the hosts of the repository's own remotes are sent a request. */
export async function readLinkedIssue(git: Git, address: string): Promise<string | null> {
  const [, origin, host, path, number] =
    /^(https?:\/\/(?:www\.)?([^/]+))(\/[\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,10})(?:[/?#]|$)/.exec(address) ?? [];
  if (!host) return null;
  const hosts = ["github.com", ...(await findRemotes(git)).map((remote) => remote.host)];
  const remote = hosts.includes(host.toLowerCase()) && (await remoteAt("link", `${origin}${path}`));
  if (!remote) return null;

  const github = await connect(remote);
  const which = { issue_number: Number(number) };
  const issue = await unlessMissing(github.get("issue", which, postSchema.extend({ title: z.string() })));
  if (!issue) throw new Error("GitHub has no such issue, or does not show it to your token.");
  const { visibleText } = await import("./visible.ts");
  const posts = [issue, ...(await github.list("comments", which, z.array(postSchema)))];
  const text = posts.map(
    ({ user, body }) =>
      `${user ?? "A deleted account"} wrote:\n\n${visibleText(body ?? "") ?? "(Its Markdown is too intricate to read.)"}`,
  );
  return [`# ${withoutInvisible(issue.title)}`, ...text].join("\n\n");
}
