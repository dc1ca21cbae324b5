// Which folder under ~/.oms/repos is a checkout's. One that is moved keeps its folder, and a copy gets another.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../platform/digest.ts";
import { readIfPresent } from "../platform/files.ts";
import { omsHome } from "../platform/package.ts";

/** In the Git directory. It holds a random token, which a move and a copy both take along. */
export const ID_FILE = "oms-id";

export interface Identity {
  id: string;
  /** Where the checkout with this token was when `oms` last started in it, if that is not here. */
  cameFrom: { root: string; by: "move" | "copy" } | null;
}

export const homeOf = (id: string): string => join(omsHome(), "repos", id);

/** Holds an id, and on the next line the checkout that has it. */
export const placeFile = (token: string): string => join(omsHome(), "places", sha256(token).slice(0, 32));

export function identify(root: string, tokenAt: (root: string) => string | null): Identity {
  const token = tokenAt(root);
  const idFor = (salt: string): string => sha256(`${omsHome()}\0${root}\0${token}${salt}`).slice(0, 12);
  const [, id, lastRoot] = /^(\w+)\n(.+)$/s.exec((token && readIfPresent(placeFile(token))) ?? "") ?? [];
  if (!id || !lastRoot) return { id: idFor(""), cameFrom: null };
  if (lastRoot === root) return { id, cameFrom: null };
  // A copy may stand where the original first did, and must not get its id for that.
  const own = idFor(idFor("") === id ? "copy" : "");
  // A link that was left at the old place shows the token too, and is no second repository.
  const hasTwin = tokenAt(lastRoot) === token && realpathSync(lastRoot) !== root;
  const hasMoved = !hasTwin && !existsSync(homeOf(own));
  return { id: hasMoved ? id : own, cameFrom: { root: lastRoot, by: hasMoved ? "move" : "copy" } };
}
