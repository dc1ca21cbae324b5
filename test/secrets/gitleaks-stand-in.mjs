// Behaves as Gitleaks' `version` and `dir` do, including each way to silence it. Its rules are rough forms of a few real ones.
// STAND_IN names a fault.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { parseArgs } from "node:util";

const fault = process.env.STAND_IN;
const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const options = { config: text, "report-format": text, "report-path": text, "exit-code": text };
const { values, positionals } = parseArgs({
  options: { ...options, "ignore-gitleaks-allow": flag, "no-banner": flag, help: flag },
  allowPositionals: true,
});

const RULES = [
  ["github-pat", /ghp_[0-9a-zA-Z]{36}/],
  ["doppler-api-token", /dp\.pt\.\w{43}/],
  ["square-access-token", /\bEAAA\w{22,60}/],
  ["generic-api-key", /(?<=token": ")[\w.-]{10,}/],
  ["hashicorp-tf-password", /(?<=password = ")\w+/, /\.tf$/],
];

function leaksIn(File) {
  const isAllowed = /\.(svg|bin)$|package-lock\.json|gitleaks\.toml|node_modules\//.test(File);
  if (isAllowed || fault === "skips" || !statSync(File).isFile()) return [];
  if (readFileSync(File, "latin1").startsWith("ustar", 257)) return [];
  if (File.endsWith(".p12")) return [{ RuleID: "pkcs12-file", File, StartLine: 0, Secret: "" }, ...leaksByLine(File)];
  return leaksByLine(File);
}

function leaksByLine(File) {
  return readFileSync(File, "utf8")
    .split("\n")
    .flatMap((line, index) =>
      RULES.flatMap(([RuleID, pattern, path = /./]) => {
        const [Secret] = (path.test(File) && pattern.exec(line)) || [];
        if (!Secret || (line.includes("gitleaks:allow") && !values["ignore-gitleaks-allow"])) return [];
        return [{ RuleID, File, StartLine: index + 1, Secret }];
      }),
    );
}

const VERSIONS = {
  old: "8.18.4",
  "old-unnumbered": "version is set by build process",
  unnumbered: "version is set by build process",
};

if (positionals[0] === "version") console.log(VERSIONS[fault] ?? "8.30.1");
else if (fault.startsWith("old")) {
  console.error('Error: unknown command "dir" for "gitleaks"');
  process.exitCode = 1;
} else if (values.help) console.log("scan directories or files for secrets");
else if (fault === "fails") {
  console.error("FTL unable to load config");
  process.exitCode = 1;
} else if (fault === "garbles") console.log("no leaks found");
else {
  process.chdir(positionals[1]);
  const config = readFileSync(values.config ?? ".gitleaks.toml", "utf8");
  const silenced = !config.includes("useDefault = true") || existsSync(".gitleaksignore");
  const leaks = silenced ? [] : readdirSync(".", { recursive: true }).flatMap(leaksIn);
  if (values["report-format"] === "json" && values["report-path"] === "-") console.log(JSON.stringify(leaks));
  if (leaks.length > 0) process.exitCode = Number(values["exit-code"] ?? 1);
}
