// What to tell someone whose system withholds user namespaces.
import { existsSync, realpathSync } from "node:fs";
import { findProgram } from "../platform/programs.ts";

/** From Ubuntu 25.04 this lets bubblewrap start, and denies what it starts a namespace of its own. */
const SYSTEM_PROFILE = "bwrap-userns-restrict";

export function isNamespaceFault(words: string): boolean {
  return /namespace|userns|uid.map|setgroups|unshare|RTM_NEW|not permitted|permission denied/i.test(words);
}

/** Two profiles cannot attach to one program, so the system's gives way. Ours has a name that no package uses. */
export function namespaceFix(profiles = "/etc/apparmor.d"): string {
  const found = findProgram("bwrap");
  const program = found ? realpathSync(found) : "/usr/bin/bwrap";
  const rivals = [SYSTEM_PROFILE, "bwrap"].filter((name) => existsSync(`${profiles}/${name}`));
  return [
    "bubblewrap, and a worker's sandbox inside it, need user namespaces. On Ubuntu 24.04 and later AppArmor withholds them. To allow them to bubblewrap and what it starts:",
    ...rivals.map(
      (name) => `  sudo ln -sf ${profiles}/${name} ${profiles}/disable/; sudo apparmor_parser -R ${profiles}/${name}`,
    ),
    `  echo 'abi <abi/4.0>, profile oms-bwrap "${program}" flags=(unconfined) { userns, }' | sudo tee ${profiles}/oms-bwrap`,
    `  sudo apparmor_parser -r ${profiles}/oms-bwrap`,
    "Elsewhere: sudo sysctl -w kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000",
    "A container must be started with user namespaces allowed.",
  ].join("\n");
}
