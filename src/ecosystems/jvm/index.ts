// What Maven, Gradle and the other build tools of the Java platform share.
import type { Ecosystem } from "../ecosystem.ts";

export const JVM_SOURCES = ["*.{java,kt,scala,groovy,clj}"];

export const jvm: Ecosystem = {
  name: "jvm",
  sources: JVM_SOURCES,
  syntax: { "*.java": { grammar: "java" } },
  paths: { tests: ["src/{it,test[A-Z]*,*Test}/{java,kotlin,groovy,scala,resources}/**"] },
  commands: {
    programs: ["java", "sbt", "lein", "ant"],
    staticChecks: ["javac", "kotlinc", "ktlint", "detekt", "checkstyle"],
  },
  toolchain: {
    probe: "java -version",
    pins: [".java-version"],
    folderVariables: ["JAVA_HOME"],
    managers: { ".jenv": "JENV_ROOT" },
  },
};
