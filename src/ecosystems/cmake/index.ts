import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { packagePath } from "../../platform/package.ts";
import type { Census, Test } from "../census.ts";
import type { Detected, Ecosystem, Files } from "../ecosystem.ts";
import { beside, fromSyntax, inSourceFolder } from "../imports.ts";
import { byPattern } from "../path-dependencies.ts";
import { compareLists, LIST, SOURCE_FILE, withoutNewTests } from "./lists.ts";

const FETCHES = /\b(FetchContent_Declare|CPMAddPackage)\s*\(/i;
const RESULT = /^ *\d+\/\d+ +Test +#\d+: (.*?) \.*(?: +(Passed)|\*\*\*(Skipped|Not Run \(Disabled\))?.*?) +[\d.]+ sec$/;
const TEST_OPTION = /^\s*(?:option|cmake_dependent_option)\s*\(\s*((?:\w+_)?(?:UNIT_?)?TEST(?:S|ING)?)\s/gim;
/** Options for tests that need more than a compiler, and those that turn tests off. */
const SPECIAL_TESTS = /NO_|DISABLE|SKIP|FUZZ|CUDA|GPU|PERF|BENCH|INTEGRATION|INSTALL|SYSTEM|EXTERNAL|EXTRA/i;
const SOURCES = ".cache/oms-cmake";
const TOOLCHAIN_FILE = { CMAKE_TOOLCHAIN_FILE: packagePath("config/verify/cmake/fetched.cmake") };

function detectCmake(files: Files): Detected | null {
  const root = files.read("CMakeLists.txt");
  if (!/^\s*project\s*\(/im.test(root)) return null;
  const lists = files.paths.filter((path) => LIST.test(path)).map(files.read);
  const options = [...root.matchAll(TEST_OPTION)].flatMap(([, name = ""]) => (SPECIAL_TESTS.test(name) ? [] : name));
  const configure = (folder: string): string =>
    [`cmake -S . -B ${folder}`, ...new Set(options.map((name) => `-D${name}=ON`))].join(" ");
  const hasTests = lists.some((text) => /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(text));
  const test = { name: "test", run: "ctest --test-dir build --output-on-failure --no-tests=error" };
  return {
    setup: lists.some((text) => FETCHES.test(text)) ? configure('"$TMPDIR/cmake"') : null,
    checks: [{ name: "build", run: `${configure("build")} && cmake --build build -j 2` }, ...(hasTests ? [test] : [])],
    // Without tests it is often the native part of a project in another language.
    isFallback: !hasTests,
  };
}

function readCtest(lines: readonly string[]): Census | null {
  const tests = lines.flatMap((line): Test[] => {
    const [, name, passed, skipped] = line.match(RESULT) ?? [];
    return name ? [{ file: "", name, status: passed ? "passed" : skipped ? "skipped" : "failed" }] : [];
  });
  return tests.length > 0 ? { tests, cutShort: !lines.some((line) => /^\d+% tests passed/.test(line)) } : null;
}

export const cmake: Ecosystem = {
  name: "cmake",
  sources: ["*.{c,cc,cpp,cxx,h,hh,hpp}"],
  pathDependencies: {
    "CMakeLists.txt": byPattern(/\badd_subdirectory\s*\(\s*"?(?:\$\{CMAKE_CURRENT_\w+_DIR\}\/)?([^\s")]+)/gi),
  },
  imports: {
    endings: [],
    read: fromSyntax("cpp", ({ type, children }, path) => {
      const name = type === "preproc_include" && children[1]?.text.slice(1, -1);
      return name ? [{ name, places: [beside(path, name), inSourceFolder(name)] }] : [];
    }),
  },
  syntax: { "*.{c,cc,cpp,cxx,h,hpp}": { grammar: "cpp" } },
  paths: {
    installConfiguration: ["CMakeLists.txt", "*.cmake"],
    tests: ["test[-_]*.{c,cc,cpp}", "{test,tests}.{c,cc,cpp}", "*[-_]{unittest,tests}.{c,cc,cpp}"],
    configuration: ["CMakePresets.json", ".clang-{tidy,format}"],
  },
  detect: detectCmake,
  commands: {
    programs: ["cmake", "ctest", "meson", "cc", "gcc", "g++", "clang", "clang++"],
    staticChecks: [
      ...["-S", "-B", "-G", ".", "..", "--preset", "--build"].map((word) => `cmake ${word}`),
      ...["meson setup", "meson compile", "clang-format", "clang-tidy", "cppcheck"],
    ],
  },
  install: {
    installers: [],
    // CMake refuses a list that names a missing file. Set-up does not compile it.
    needsNewFile: (path, manifests) =>
      SOURCE_FILE.test(path) && [...manifests].some(([list, text]) => LIST.test(list) && text.includes(basename(path))),
  },
  toolchain: {
    probe: "cmake --version",
    // Other stacks build with CMake too, and a toolchain file would change how.
    checkEnv: ({ home, network, setup }) =>
      /\bcmake\b/.test(setup)
        ? { ...TOOLCHAIN_FILE, OMS_CMAKE_SOURCES: join(home, SOURCES), OMS_CMAKE_OFFLINE: String(!network) }
        : null,
    workerEnv: ({ home }) =>
      existsSync(join(home, SOURCES))
        ? { ...TOOLCHAIN_FILE, OMS_CMAKE_SOURCES: join(home, SOURCES), OMS_CMAKE_OFFLINE: "true" }
        : null,
  },
  census: { readOutput: readCtest },
  seal: { parts: { "{CMakeLists.txt,*.cmake}": compareLists }, withoutNewTests },
};
