// What Maven, Gradle and the other build tools of the Java platform share.

import type { Ecosystem } from "../ecosystem.ts";
import { fromSyntax, type Import, type ImportReader, moduleImport } from "../imports.ts";

export const JVM_SOURCES = ["*.{java,kt,scala,groovy,clj}"];

const STATEMENT = /^[ \t]*import\s+(?:static\s+)?([\w.]+)/gm;
/** The last part may be a member of the class. */
const importsIn = (text: string): Import[] =>
  [...text.matchAll(STATEMENT)].map(([, name = ""]) => moduleImport(name, (parts) => [parts.slice(0, -1)]));
const readJava = fromSyntax("java", ({ type, text }) => (type === "import_declaration" ? importsIn(text) : []));

const imports: ImportReader = {
  endings: ["java", "kt", "scala", "groovy"].flatMap((ending) => [`.${ending}`, `/*.${ending}`]),
  // The other languages have no grammar here.
  read: async (path, text) => (path.endsWith(".java") ? readJava(path, text) : importsIn(text)),
};

export const jvm: Ecosystem = {
  name: "jvm",
  sources: JVM_SOURCES,
  imports,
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
