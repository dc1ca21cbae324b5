import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Detected, Ecosystem, Files } from "../ecosystem.ts";
import type { RegistryFile } from "../install.ts";
import { named, type Table, table } from "../manifest.ts";
import { byPattern } from "../path-dependencies.ts";
import { byParts, inOrder, listed, type Parts } from "../sealed-parts.ts";
import { elements, xmlLines, xmlTable } from "../xml.ts";
import { JVM_SOURCES } from "./index.ts";

const MAVEN = /^(\S*\/)?mvnw?(\s|$)/;
const BUILD_PARTS = ["parent", "packaging", "modules", "build", "profiles", "repositories", "pluginRepositories"];
const TEST_TOOL = /junit|testng|spock|surefire/;
const LOGINS = /<(servers|username|password|passphrase)>[\s\S]*?<\/\1>/g;

/**
 * Surefire downloads its provider only once it has found a test class, so `dependency:go-offline` and `-DskipTests`
 * both miss it. These filters match every class and no method.
 */
const FETCH_ONLY = [
  "--fail-never '-Dtest=*#omsRunsNoTest' '-Dit.test=*#omsRunsNoTest' -DfailIfNoTests=false",
  "-Dsurefire.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false -Dit.failIfNoSpecifiedTests=false",
  "-Djacoco.haltOnFailure=false -Dmaven.install.skip=true -Dmaven.deploy.skip=true",
].join(" ");

const programOf = (has: (path: string) => boolean): string =>
  has(".mvn/wrapper/maven-wrapper.properties") && has("mvnw") ? "./mvnw" : "mvn";

function detectMaven(files: Files): Detected | null {
  if (!files.has("pom.xml")) return null;
  const program = programOf(files.has);
  const goal = files.read("pom.xml").includes("maven-failsafe-plugin") ? "verify" : "test";
  return { setup: `${program} -B validate`, checks: [{ name: "test", run: `${program} -B --fail-at-end ${goal}` }] };
}

const projectOf = (pom: string): Table => table(xmlTable(pom).project);
const buildOf = (project: Table): string[] => BUILD_PARTS.flatMap((name) => xmlLines(project[name], name));

/** Plugins run during set-up, and any property may configure one. A library's version is free. */
const pomParts: Parts = (text, { manifests }) => {
  const project = projectOf(text);
  const builds = named(manifests, "pom.xml").flatMap(([, pom]) => buildOf(projectOf(pom)));
  const isFree = (name: string): boolean =>
    /version$|^version\./i.test(name) && !TEST_TOOL.test(name) && !builds.some((line) => line.includes(`\${${name}}`));
  const properties = Object.entries(table(project.properties)).filter(([name]) => !isFree(name));
  const dependencies = [project, table(project.dependencyManagement)]
    .flatMap((node) => elements(node, "dependencies", "dependency"))
    .map((dependency) => xmlLines(dependency).join(", "));
  return {
    check: listed(dependencies.filter((line) => TEST_TOOL.test(line))),
    install: {
      ...inOrder(buildOf(project)),
      ...listed(xmlLines(Object.fromEntries(properties), "properties")),
      ...listed(dependencies.filter((line) => line.includes("systemPath"))),
    },
  };
};

/** Checks need the mirrors too: Maven uses a cached file only for the repository that it came from. */
const settings: RegistryFile = {
  path: ".m2/settings.xml",
  isKept: true,
  isOpaque: true,
  // A profile's properties are where people keep passphrases and tokens, so only addresses stay.
  select: (text) =>
    text
      .replace(/<!--.*?-->/gs, "")
      .replace(LOGINS, "")
      .replace(/<localRepository>.*?<\/localRepository>/s, "")
      .replace(/<properties>.*?<\/properties>/gs, (block) => block.replace(/<([\w.-]+)>(?!https?:)[^<]*<\/\1>/g, "")),
};

export const maven: Ecosystem = {
  name: "maven",
  sources: JVM_SOURCES,
  pathDependencies: { "pom.xml": byPattern(/<(?:module|relativePath)>\s*([^<\s]+)/g) },
  paths: { projects: ["pom.xml"], installConfiguration: ["pom.xml", "mvnw", ".mvn/**"] },
  detect: detectMaven,
  commands: {
    programs: ["mvn", "mvnw"],
    // `package`, `verify` and `install` run the tests.
    staticChecks: ["mvn", "./mvnw"].flatMap((program) =>
      ["validate", "compile", "test-compile", "checkstyle:check", "spotless:check", "pmd:check"].flatMap((goal) => [
        `${program} ${goal}`,
        `${program} -B ${goal}`,
      ]),
    ),
  },
  install: {
    installers: [
      {
        command: /(?:\.\/mvnw|\bmvn)(?: -[\w.=-]+)* (?:validate|dependency:[\w-]+)(?: -[\w.=-]+)*/,
        namesExactVersions: true,
        usualCheck: (manifests) => `${programOf((path) => manifests.has(path))} -B verify`,
      },
    ],
    prefetch: (check) => (MAVEN.test(check) && !/\s(release:|\S*deploy)/.test(check) ? `${check} ${FETCH_ONLY}` : null),
    outage: /Unknown ?[Hh]ost|Could not transfer artifact .*(onnect|timed out|status( code)?: 5\d\d)/,
    registryVariables: /^MVNW_REPOURL$/,
    registryFiles: [settings],
  },
  toolchain: {
    probe: "mvn --version",
    folderVariables: ["MAVEN_HOME", "M2_HOME"],
    secrets: [".m2/settings.xml", ".m2/settings-security.xml"],
    locate: (roots) => ({
      readPaths: roots.filter((root) => existsSync(join(root, "bin/m2.conf"))).map((root) => join(root, "boot")),
    }),
    // Java takes its home from the password file, not from HOME. Projects set MAVEN_OPTS, and Maven reads this one too.
    checkEnv: ({ home, network }) => ({
      MAVEN_DEBUG_OPTS: `-Duser.home=${home}`,
      ...(network ? {} : { MAVEN_ARGS: "--offline" }),
    }),
    workerEnv: ({ home }) =>
      existsSync(join(home, ".m2/repository"))
        ? { MAVEN_DEBUG_OPTS: `-Duser.home=${home}`, MAVEN_USER_HOME: join(home, ".m2") }
        : null,
  },
  seal: { parts: { "pom.xml": byParts(pomParts) } },
};
