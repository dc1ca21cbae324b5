import { expect, test } from "vitest";
import { updateCommands } from "../../src/verify/dependencies/upgrades.ts";

const SETUP = "cargo fetch && (cd web && npm ci)";
const MANIFESTS = new Map([
  ["Cargo.lock", 'name = "serde"'],
  ["web/package.json", "{}"],
  ["web/package-lock.json", '"node_modules/debug": {}, "node_modules/@types/node": {}, "--force"'],
]);
const commandsFor = (update) => updateCommands(SETUP, MANIFESTS, update).map(({ command }) => command);

test("each package goes to the package manager whose lockfile has it", () => {
  expect(commandsFor(["serde"])).toEqual([expect.stringMatching(/^cargo update --package '?serde'?$/)]);
  expect(commandsFor(["debug", "@types/node"])).toEqual([expect.stringMatching(/web.* npm update .*debug.*@types/)]);
  expect(commandsFor("all")).toHaveLength(2);
});

test.each(["deb", "--force", "debug@5", "debug; id", "../debug"])("%s is no locked package", (name) => {
  expect(() => commandsFor([name])).toThrow("No lockfile has a package named");
});

test("without a lockfile, the error says what to do", () => {
  expect(() => updateCommands("npm install", new Map([["package.json", "{}"]]), "all")).toThrow("in the manifest");
});
