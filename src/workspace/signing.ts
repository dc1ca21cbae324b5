// Commits are signed at delivery, when the quota is spent. So the key is looked for first, without asking for a passphrase.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { execa } from "execa";
import { OmsError } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { findProgram } from "../platform/programs.ts";
import { type Git, whyRefused } from "./git.ts";

const PROGRAMS: Record<string, string> = { openpgp: "gpg", x509: "gpgsm", ssh: "ssh-keygen" };
const QUIET = { cwd: "/", extendEnv: false, reject: false, stdin: "ignore", timeout: 20_000 } as const;

/** Whether Git is set to sign commits. Throws when it is, and surely cannot. */
export async function signsCommits(git: Git): Promise<boolean> {
  if ((await git.optional(["config", "--type=bool", "commit.gpgsign"])) !== "true") return false;
  const lack = await whatSigningLacks(git);
  if (!lack) return true;
  throw new OmsError(
    `Git is set to sign commits, but ${lack}.`,
    "Make `git commit -S` work in this repository, or run `git config commit.gpgsign false` there.",
  );
}

async function whatSigningLacks(git: Git): Promise<string | null> {
  const setting = (name: string): Promise<string | null> => git.optional(["config", "--type=path", name]);
  const format = (await setting("gpg.format")) ?? "openpgp";
  const { env, refused } = await git.configuration();
  const unsafe = refused.filter(
    (key) => key.startsWith(`gpg.${format}.`) || (key === "gpg.program" && format === "openpgp"),
  );
  if (unsafe.length > 0) return whyRefused(unsafe);
  const quiet = { ...QUIET, env };
  const chosen =
    (await setting(`gpg.${format}.program`)) ?? (format === "openpgp" ? await setting("gpg.program") : null);
  const program = chosen ?? PROGRAMS[format];
  if (!program) return `gpg.format is "${format}", which Git does not know`;
  if (!(program.includes("/") ? existsSync(program) : findProgram(program, env.PATH)))
    return `${program} is not installed`;
  // Another program, such as a password manager's, keeps its keys where only it can see them.
  if (basename(program) !== PROGRAMS[format]) return null;

  const key = await setting("user.signingkey");
  if (format === "ssh") {
    if (key) return (await hasSshKey(key, env)) ? null : `the key ${key} is in no file and no running ssh-agent`;
    return (await setting("gpg.ssh.defaultKeyCommand")) ? null : "user.signingkey names no key";
  }
  const owner = key ?? (await git.optional(["var", "GIT_COMMITTER_IDENT"]))?.replace(/>[^>]*$/, ">") ?? "OMS";
  const { stdout } = await execa(program, ["--batch", "--with-colons", "--list-secret-keys", "--", owner], quiet);
  if (!/^(sec|crs):/m.test(stdout)) return `${program} has no secret key for ${owner}`;
  // The twelfth field has a capital S while the key, or one of its subkeys, can sign.
  return /^(sec(:[^:]*){11}S|crs:)/m.test(stdout) ? null : `the key of ${owner} has expired, is revoked or cannot sign`;
}

/** `key` is a private key's file, a public key's file, or a public key. */
async function hasSshKey(key: string, env: Record<string, string>): Promise<boolean> {
  const file = /^(key::|ssh-)/.test(key) ? null : resolve("/", key);
  if (file && existsSync(file.replace(/(-cert)?\.pub$/, ""))) return true;
  const [, body] = (file ? (readIfPresent(file) ?? "") : key).split(/\s+/);
  return body !== undefined && (await execa("ssh-add", ["-L"], { ...QUIET, env })).stdout.includes(body);
}
