// What the operator has granted. It is kept outside the repository, so that no file of the repository can add to it.
import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../platform/digest.ts";
import { omsHome } from "../../platform/package.ts";
import { commonDirOf, gitDirOf } from "../../workspace/repository.ts";

/** Each grant is an empty file, so that processes can add grants at the same time. */
export class Grants {
  private readonly folder: string;

  /** With `campaign`, what was granted for that campaign alone counts too. */
  constructor(
    checkout: string,
    private readonly campaign: string | null = null,
  ) {
    const gitDir = gitDirOf(checkout);
    const clone = realpathSync(gitDir ? commonDirOf(gitDir) : checkout);
    // The inode and the time of creation tell a new clone from an earlier one at the same path.
    const { ino, birthtimeMs } = statSync(clone);
    this.folder = join(omsHome(), "grants", sha256(`${clone}\0${ino}\0${birthtimeMs}`).slice(0, 32));
  }

  has(wishId: string): boolean {
    return existsSync(this.fileOf(wishId, null)) || existsSync(this.fileOf(wishId, this.campaign));
  }

  /** Grants these wishes to the clone and all its worktrees. */
  add(wishIds: readonly string[]): void {
    this.write(wishIds, null);
  }

  /** Grants them until the campaign ends. Outside a campaign it does nothing. */
  addForCampaign(wishIds: readonly string[]): void {
    if (this.campaign !== null) this.write(wishIds, this.campaign);
  }

  private write(wishIds: readonly string[], campaign: string | null): void {
    if (wishIds.length > 0) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const id of wishIds) writeFileSync(this.fileOf(id, campaign), "");
  }

  private fileOf(wishId: string, campaign: string | null): string {
    return join(this.folder, sha256(JSON.stringify([wishId, campaign])));
  }
}
