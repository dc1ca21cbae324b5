import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../platform/programs.ts";
import { shellWord } from "../platform/text.ts";
import { type Census, countedTests, type Test } from "./census.ts";
import type { Detected, Ecosystem, Files } from "./ecosystem.ts";
import { fromSyntax, moduleImport } from "./imports.ts";
import { at, jsoncTable, table } from "./manifest.ts";
import { byPattern } from "./path-dependencies.ts";
import { byParts, inOrder, listed, type Parts } from "./sealed-parts.ts";
import { decodeXml, elements, xmlLines, xmlTable } from "./xml.ts";

const PROJECT = /\.(cs|fs|vb)proj$/;
const TEST_PROJECT = /Microsoft\.NET\.Test\.Sdk|MSTest|xunit|NUnit|TUnit|<IsTestProject>true/i;
const TEST_TOOL = /Test\.Sdk|MSTest|xunit|NUnit|TUnit|coverlet/i;
const REFERENCES = ["PackageReference", "PackageVersion", "ProjectReference"];
const FREE =
  /^(PropertyGroup\/(Version\w*|Description|Authors|Package(Tags|ReleaseNotes))|ItemGroup\/Compile\/@Include):/;
const INSTALLATION = ["dotnet", "host", "sdk", "sdk-manifests", "shared", "packs", "templates", "metadata"];
const PACKAGES = ".nuget/packages";

function detectDotnet(files: Files): Detected | null {
  const solutions = files.paths.filter((path) => /^((src|source)\/)?[^/]+\.slnx?$/i.test(path));
  const projects = files.paths.filter((path) => PROJECT.test(path));
  const tests = projects.filter((path) => /tests?\b/i.test(path) || TEST_PROJECT.test(files.read(path)));
  // The shortest name is usually the whole solution, and the others its variants.
  const [solution] = solutions.toSorted((one, other) => one.length - other.length);
  const isOwn = (path: string): boolean => /^((src|tests?)\/)?([^/]+\/)?[^/]+$/.test(path);
  const targets = solution && projects.length > 0 ? [solution] : tests.filter(isOwn);
  if (targets.length === 0) return null;
  const each = (start: string): string => targets.map((target) => `dotnet ${start} ${shellWord(target)}`).join(" && ");
  if (tests.length === 0) return { setup: each("restore"), checks: [{ name: "build", run: each("build") }] };
  // Microsoft.Testing.Platform refuses a bare path.
  const runner = at(jsoncTable(files.read("global.json")), "test", "runner");
  const option = /^Microsoft\.Testing\.Platform$/i.test(String(runner))
    ? solution
      ? " --solution"
      : " --project"
    : "";
  return { setup: each("restore"), checks: [{ name: "test", run: each(`test${option}`) }] };
}

/** MSBuild runs a project file during set-up. Its references and source lists are only data. */
const projectParts: Parts = (text) => {
  const project = table(xmlTable(text).Project);
  const references = REFERENCES.flatMap((name) =>
    elements(project, "ItemGroup", name).map((item) => `${name} ${xmlLines(item).join(", ")}`),
  );
  const isData = (line: string): boolean =>
    !line.includes("$([") && (FREE.test(line) || REFERENCES.some((name) => line.startsWith(`ItemGroup/${name}/`)));
  return {
    check: listed(references.filter((line) => TEST_TOOL.test(line))),
    install: inOrder(xmlLines(project).filter((line) => !isData(line))),
  };
};

/** Visual Studio's test report. */
function readTrx(text: string): Test[] | null {
  if (!/<TestRun\b/.test(text)) return null;
  const run = xmlTable(text).TestRun;
  const classes = new Map(
    elements(run, "TestDefinitions", "UnitTest").map((test) => [test["@id"], table(test.TestMethod)["@className"]]),
  );
  return elements(run, "Results", "UnitTestResult").map((result) => {
    const file = decodeXml(classes.get(result["@testId"])).replace(/,.*/, "");
    const title = decodeXml(result["@testName"]).replace(`${file}.`, "");
    const outcome = String(result["@outcome"]);
    const status = outcome === "Passed" ? "passed" : /NotExecuted|Inconclusive/.test(outcome) ? "skipped" : "failed";
    return { file, name: [file.split(".").at(-1), title].filter(Boolean).join(" > "), status };
  });
}

/** Microsoft.Testing.Platform writes no report without an extension, and names only the tests that fail. */
function readTestingPlatform(lines: readonly string[]): Census | null {
  const text = lines.join("\n");
  const summaries = text.match(/^Test run summary: .*(\n .*|\n$)*/gm)?.join("\n");
  if (!summaries) return null;
  const sum = (name: string): number =>
    [...summaries.matchAll(new RegExp(`^ +${name}: (\\d{1,6})$`, "gm"))].reduce(
      (all, [, count]) => all + Number(count),
      0,
    );
  const failures = [...text.matchAll(/^failed (.+) \([\d hms]+\)$/gm)].map(
    ([, name = ""]): Test => ({ file: "", name, status: "failed" }),
  );
  return { tests: countedTests(sum("total"), sum("skipped"), failures), cutShort: false };
}

export const dotnet: Ecosystem = {
  name: "dotnet",
  sources: ["*.{cs,fs,vb,razor,cshtml}"],
  pathDependencies: {
    "*.{csproj,fsproj,vbproj,props,targets}": byPattern(/<(?:ProjectReference\s+Include|Import\s+Project)="([^"]+)/g),
  },
  imports: {
    endings: ["/*.cs"],
    // By custom a namespace is a folder, whose name may hold the dots.
    read: fromSyntax("c-sharp", ({ type, children }) =>
      type === "using_directive" ? [moduleImport(children.at(-2)?.text ?? "", (parts) => [[parts.join(".")]])] : [],
    ),
  },
  syntax: { "*.cs": { grammar: "c-sharp" } },
  paths: {
    projects: ["*.{cs,fs,vb}proj"],
    manifests: ["*.{sln,slnx}"],
    lockfiles: ["packages.lock.json"],
    installConfiguration: [
      "*.{csproj,fsproj,vbproj,props,targets}",
      "{[Nn]u[Gg]et.[Cc]onfig,/global.json,dotnet-tools.json,Directory.Build.rsp}",
    ],
    tests: ["*{Test,Tests,Specs}/**/*.{cs,fs,vb}", "*.{Test,Tests,Specs}/**", "*Tests.{cs,fs,vb}", "*.verified.*"],
    configuration: ["*.runsettings", "{xunit.runner,testconfig}.json"],
  },
  detect: detectDotnet,
  commands: {
    programs: ["dotnet"],
    staticChecks: ["dotnet build", "dotnet format", "dotnet pack", "dotnet csharpier"],
  },
  install: {
    installers: [
      {
        command: /\bdotnet restore(?: [^\s&;|()]+)*(?: && dotnet restore(?: [^\s&;|()]+)*)*/,
        namesExactVersions: true,
        upgrades: () => ({
          lockfiles: ["packages.lock.json"],
          outdated: "dotnet restore >/dev/null && dotnet list package --outdated",
          vulnerable: "dotnet restore >/dev/null && dotnet list package --vulnerable --include-transitive",
          // NuGet cannot move one package alone. Only floating versions move.
          update: () => "dotnet restore --force-evaluate",
        }),
        // What a restore writes beside each project is made again from the cached packages.
        rebuild: (_, command) => [command],
      },
    ],
    outage: /NU1301/,
  },
  toolchain: {
    probe: "dotnet --version",
    missingRunner: /A compatible \.NET SDK was not found|You must install or update \.NET/,
    folderVariables: ["DOTNET_ROOT"],
    secrets: [".nuget/NuGet"],
    locate(_, env) {
      const program = findProgram("dotnet", env.PATH);
      const roots = [env.DOTNET_ROOT, program && dirname(realpathSync(program))].flatMap((root) => root || []);
      return { readPaths: roots.flatMap((root) => INSTALLATION.map((name) => join(root, name))) };
    },
    // MSBuild takes variables as properties. An audit needs the network, and build servers outlive their check.
    checkEnv: () => ({
      DOTNET_NOLOGO: "1",
      DOTNET_CLI_TELEMETRY_OPTOUT: "1",
      MSBUILDDISABLENODEREUSE: "1",
      UseSharedCompilation: "false",
      NuGetAudit: "false",
    }),
    workerEnv: ({ home }) => (existsSync(join(home, PACKAGES)) ? { NUGET_PACKAGES: join(home, PACKAGES) } : null),
  },
  census: {
    env: ({ reports }) => ({ VSTestLogger: "trx", VSTestResultsDirectory: reports }),
    readReport: readTrx,
    readOutput: readTestingPlatform,
    runners: { "dotnet test": { summary: /^(Passed|Failed)! +- Failed:/m } },
    countTests: (source) => source.match(/^\s*\[(Fact|Test|TestMethod|InlineData|TestCase|DataRow)\b/gm)?.length ?? 0,
  },
  seal: {
    parts: {
      "*.{csproj,fsproj,vbproj,props,targets}": byParts(projectParts),
      "*.{sln,slnx}": byParts((text) => ({ check: listed(text.match(/[^"\n]+\.\w\wproj(?=")/g) ?? []) })),
    },
  },
};
