import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { z } from "zod";
import { packagePath } from "../../src/platform/package.ts";
import { settingsSchema } from "../../src/verify/settings.ts";

const FILE = packagePath("config", "oms.schema.json");

test("the published schema is current; if not, run `npm run schema`", async () => {
  const schema = z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7" });
  // These two tell Visual Studio Code what OMS accepts beyond strict JSON.
  const published = { title: ".oms.json", allowComments: true, allowTrailingCommas: true, ...schema };
  await expect(`${JSON.stringify(published, null, 2)}\n`).toMatchFileSnapshot(FILE);
});

test.each([
  [true, {}],
  [true, { $schema: "./oms.schema.json", setup: null, checks: [{ name: "web:test", run: "npm test", cwd: "." }] }],
  [true, { env: { TZ: "UTC" }, forward_ports: [5432], proof: "off", read_home: ["~/.cache/x"] }],
  [false, { chekcs: [] }],
  [false, { checks: [{ name: "test" }] }],
  [false, { checks: [{ name: "a: b", run: "true" }] }],
  [false, { forward_ports: [80] }],
])("a validator and OMS agree on %s for %j", (isValid, settings) => {
  const validate = new Ajv({ keywords: ["allowComments", "allowTrailingCommas"] }).compile(
    JSON.parse(readFileSync(FILE, "utf8")),
  );
  expect([validate(settings), settingsSchema.safeParse(settings).success]).toEqual([isValid, isValid]);
});
