import { expect, test, vi } from "vitest";
import { Gate } from "../../src/verify/access/gate.ts";
import { readRegistry } from "../../src/verify/access/registry.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

test("set-up gets Maven's mirrors without the logins or the operator's own repository", () => {
  const home = tempFolder();
  const mirror = (login) => `<mirrors><mirror><url>https://${login}example.com/m</url></mirror></mirrors>`;
  const rest = "<localRepository>/a</localRepository><servers>\n<server><password>b</password></server>\n</servers>";
  writeFiles(home, {
    ".m2/settings.xml": `<settings>${mirror("me:secret@")}${rest}<properties><gpg.pin>1</gpg.pin></properties></settings>`,
  });
  vi.stubEnv("HOME", home);
  const { open } = readRegistry(
    new Map(),
    { setup: null, checkout: home, ownFiles: [], variables: [], links: [], hidden: [] },
    new Gate({}),
  );
  vi.unstubAllEnvs();
  expect(open.files[".m2/settings.xml"]).toBe(`<settings>${mirror("")}<properties></properties></settings>\n`);
});
