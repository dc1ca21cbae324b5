// What Maven, Gradle and the other build tools of the Java platform share.
import type { Ecosystem } from "../ecosystem.ts";

export const JVM_SOURCES = ["*.{java,kt,scala,groovy,clj}"];

const CLASS_NAME = /^(?:[a-z_]\w*\.)*([A-Z]\w*)((?:\$\w+)*)$/;

export const jvm: Ecosystem = {
  name: "jvm",
  sources: JVM_SOURCES,
  paths: { tests: ["src/{it,test[A-Z]*,*Test}/**"] },
  commands: {
    programs: ["java", "sbt", "lein", "ant"],
    staticChecks: ["javac", "kotlinc", "ktlint", "detekt", "checkstyle"],
  },
  toolchain: { probe: "java -version", folderVariables: ["JAVA_HOME"], managers: { ".jenv": "JENV_ROOT" } },
  census: {
    readJunitCase({ file, classname, name }) {
      const [, outer, nested = ""] = (!file && classname.match(CLASS_NAME)) || [];
      if (!outer) return null;
      const parts = [outer, ...nested.split("$").slice(1), name.replace(/\(\)$/, "")];
      return { file: classname.replace(/\$.*/, ""), name: parts.join(" > ") };
    },
  },
};
