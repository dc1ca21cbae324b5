// Behaves as Gitleaks 8.30's documentation says that `version` and `dir` do, including each way to silence it.
// It has two rules. STAND_IN names a fault.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const fault = process.env.STAND_IN;
const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const options = { config: text, "report-format": text, "report-path": text, "exit-code": text };
const { values, positionals } = parseArgs({
  options: { ...options, "ignore-gitleaks-allow": flag, "no-banner": flag },
  allowPositionals: true,
});

function leaksIn(File) {
  if (/\.(svg|bin)$|package-lock\.json|gitleaks\.toml/.test(File) || (fault === "skips" && File === "0.txt")) return [];
  return readFileSync(File, "utf8")
    .split("\n")
    .flatMap((line, index) => {
      const [Secret] = /ghp_[0-9a-zA-Z]{36}|acme-\d+/.exec(line) ?? [];
      if (!Secret || (line.includes("gitleaks:allow") && !values["ignore-gitleaks-allow"])) return [];
      return [{ RuleID: Secret.startsWith("acme") ? "acme-key" : "github-pat", File, StartLine: index + 1, Secret }];
    });
}

if (positionals[0] === "version") console.log(fault === "old" ? "8.18.4" : "8.30.1");
else if (fault === "fails") {
  console.error("FTL unable to load config");
  process.exitCode = 1;
} else if (fault === "garbles") console.log("no leaks found");
else {
  process.chdir(positionals[1]);
  const config = readFileSync(values.config ?? ".gitleaks.toml", "utf8");
  const silenced = !config.includes("useDefault = true") || existsSync(".gitleaksignore");
  const leaks = silenced ? [] : readdirSync(".").flatMap(leaksIn);
  if (values["report-format"] === "json" && values["report-path"] === "-") console.log(JSON.stringify(leaks));
  if (leaks.length > 0) process.exitCode = Number(values["exit-code"] ?? 1);
}
