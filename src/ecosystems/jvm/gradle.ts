import { existsSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import type { Detected, Ecosystem, Files } from "../ecosystem.ts";
import { at, tomlTable } from "../manifest.ts";
import { byPattern } from "../path-dependencies.ts";
import { byLines, byParts, pick } from "../sealed-parts.ts";
import { JVM_SOURCES } from "./index.ts";

const GRADLE = /^(\S*\/)?gradlew?(\s|$)/;
const SCRIPTS = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
const LIBRARY = /^(api|(test)?(implementation|compileOnly|runtimeOnly)) ?\(?((["'])[\w.:+-]+\5|libs(\.\w+)+)\)?$/i;
const TEST_TOOL = /junit|testng|spock|kotest/i;
const STATIC_TASKS = ["assemble", "classes", "compileJava", "spotlessCheck", "ktlintCheck", "detekt", "lint"];

const programOf = (has: (path: string) => boolean): string => (has("gradlew") ? "./gradlew" : "gradle");

function detectGradle(files: Files): Detected | null {
  if (!SCRIPTS.some(files.has)) return null;
  const program = programOf(files.has);
  return {
    // The wrapper downloads Gradle itself.
    setup: `${program} --version`,
    checks: [{ name: "test", run: `${program} test --continue` }],
    // A project that keeps both builds is tested once.
    isFallback: files.has("pom.xml"),
  };
}

/** The init script stays in Gradle's home, where it also keeps the checks offline. */
function prefetch(check: string): string | null {
  if (!GRADLE.test(check) || /\s\S*(publish|release|upload)/i.test(check)) return null;
  const script = shellWord(packagePath("config/verify/jvm/oms.gradle"));
  return `install -D ${script} "$GRADLE_USER_HOME/init.d/oms.gradle" && OMS_GRADLE=fetch ${check} --continue`;
}

export const gradle: Ecosystem = {
  name: "gradle",
  sources: JVM_SOURCES,
  pathDependencies: {
    "*.gradle{,.kts}": byPattern(/(?:includeBuild|projectDir\s*=[\w\s]*)[\s(]*(?:\w+,\s*)?["']([^"']+)/g),
  },
  paths: {
    projects: ["{build,settings}.gradle{,.kts}"],
    lockfiles: ["{,*-}gradle.lockfile"],
    installConfiguration: [
      "*.gradle{,.kts}",
      "*.versions.toml",
      "{gradlew,gradle.properties}",
      "gradle/{wrapper/*,verification-metadata.xml}",
      "{buildSrc,build-logic}/**",
    ],
    incidentalOutputs: [".gradle", ".kotlin"],
  },
  detect: detectGradle,
  commands: {
    programs: ["gradle", "gradlew"],
    // `build` and `check` run the tests.
    staticChecks: ["gradle", "./gradlew"].flatMap((program) => STATIC_TASKS.map((task) => `${program} ${task}`)),
  },
  install: {
    installers: [
      {
        command: /(?:\.\/gradlew|\bgradle) --version/,
        namesExactVersions: true,
        usualCheck: (manifests) => `${programOf((path) => manifests.has(path))} check`,
      },
    ],
    prefetch,
    outage: /Could not (GET|HEAD) '.*\s+> .*(onnect|timed out|not known|status code 5\d\d)|UnknownHostException/,
    registryFiles: [{ path: ".gradle/gradle.properties", lines: /^systemProp\.https?\.(proxy|nonProxy)(Host|Port)/ }],
  },
  toolchain: {
    probe: "gradle --version",
    secrets: [".gradle/gradle.properties"],
    checkEnv: ({ home, network }) => ({
      GRADLE_USER_HOME: join(home, ".gradle"),
      GRADLE_OPTS: "-Dorg.gradle.daemon=false",
      ...(network ? {} : { OMS_GRADLE: "offline" }),
    }),
    workerEnv: ({ home }) =>
      existsSync(join(home, ".gradle/init.d"))
        ? { GRADLE_USER_HOME: join(home, ".gradle"), OMS_GRADLE: "offline" }
        : null,
  },
  seal: {
    parts: {
      "*.gradle{,.kts}": byLines({ free: LIBRARY, tools: TEST_TOOL }),
      "*.versions.toml": byParts((text) => {
        const catalog = tomlTable(text);
        const used = Object.values(at(catalog, "plugins") ?? {}).map((plugin) => at(plugin, "version", "ref"));
        return { install: pick(catalog, ["plugins", ...used.flatMap((name) => (name ? `versions/${name}` : []))]) };
      }),
    },
  },
};
