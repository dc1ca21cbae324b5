import { expect, test } from "vitest";
import { namespaceFix } from "../../src/sandbox/namespaces.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

test("the AppArmor fix unloads the system's profile for bubblewrap where there is one, and never takes its name", () => {
  const profiles = tempFolder();
  const commands = () =>
    namespaceFix(profiles)
      .replaceAll(profiles, "")
      .match(/apparmor_parser .*|profile \S+/g);
  const ours = ["profile oms-bwrap", "apparmor_parser -r /oms-bwrap"];
  expect(commands()).toEqual(ours);
  writeFiles(profiles, { "bwrap-userns-restrict": "" });
  expect(commands()).toEqual(["apparmor_parser -R /bwrap-userns-restrict", ...ours]);
});
