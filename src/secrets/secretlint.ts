import { messageOf, OmsError } from "../platform/errors.ts";
import type { Document, Hit, Scanner } from "./scanner.ts";

const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** The rules' own matches run on past an address, into the quotes and brackets after it. */
const ADDRESS = /[\w+]+:\/\/[^\s"'`]+/g;

export const secretlint: Scanner = {
  name: "secretlint",
  scan: (documents) =>
    lint(documents).catch((error: unknown) => {
      throw new OmsError(`Secretlint could not run: ${messageOf(error)}`, "Reinstall OMS, then try again.");
    }),
};

async function lint(documents: readonly Document[]): Promise<Hit[]> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler keeps every mark and searches them all for each new one: quadratic in the number of files.
  secretLintProfiler.mark = (): void => {};
  const rules = preset.rules
    // This is the rule that obeys `secretlint-disable` comments.
    .filter((rule) => rule.meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({
      id: rule.meta.id,
      rule,
      // An AWS key's id gives away a key whose other half has no recognisable shape. An account's id is no secret.
      ...(rule.meta.id === `${RULE_PREFIX}aws` && {
        options: { enableIDScanRule: true },
        allowMessageIds: ["AWSAccountID"],
      }),
    }));

  const hits: Hit[] = [];
  for (const document of documents) {
    const { messages } = await lintSource({
      // Always text and always JSON, so that no file name exempts content from a rule.
      source: { filePath: document.name, content: document.text, contentType: "text", ext: ".json" },
      options: { config: { rules }, noPhysicFilePath: true },
    });
    for (const { ruleId, messageId, loc, range, data } of messages) {
      // Some rules give a range that stops short of the secret, and others no data; together they identify it.
      const matched = document.text.slice(range[0], range[1]);
      const addresses = /^[\w+]+:\/\/[^\s"'`]+@/.test(matched) ? matched.match(ADDRESS)?.join(" ") : undefined;
      const secret = addresses ?? `${JSON.stringify(data)}${matched}`;
      hits.push({ document, rule: `${ruleId.replace(RULE_PREFIX, "")}/${messageId}`, line: loc.start.line, secret });
    }
  }
  return hits;
}
