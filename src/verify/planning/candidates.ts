// The commands that could become checks, each with what it does and what stands in its way.
import type { CheckKind } from "../../campaign/verification.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import { shellWord } from "../../platform/text.ts";
import { kindOf } from "./check-kind.ts";
import type { Checkout } from "./checkout.ts";
import { type Call, meaningOf } from "./meaning.ts";
import { type DetectedProject, holds, isAside } from "./projects.ts";
import { type Simple, simplesOf } from "./shell.ts";
import { CI_SECRET, type Env, type Job, type Obstacle, ONE_PART, type Step } from "./steps.ts";
import { isDependencyProgram, missingTool } from "./tools.ts";
import { layersOf, nameOf, obstacleIn } from "./words.ts";

export interface Candidate extends Step {
  kind: CheckKind;
  /** The name that its manifests give it. */
  name?: string;
  /** Null when the manifests gave it. */
  job: Job | null;
  /** Its own project, then the others whose commands it runs. */
  projects: DetectedProject[];
  calls: Call[];
  obstacle: Obstacle | null;
}

/** Variables that matter to CI alone: its output, caches, installs and reports. */
const CI_ONLY =
  /COLOR|^CI$|^CI_|VERSION|CACHE|INCREMENTAL|BACKTRACE|TELEMETRY|TOOLCHAIN|PATH$|HOME$|RETR(Y|IES)|PROXY|REGISTRY|IMAGE|HUSKY|MSRV|^(GITHUB|GH|GIT|DOCKER|TURBO|NX|CODECOV|COVERALLS|SONAR|DEVELOCITY|GRADLE_ENTERPRISE|PIP|UV|BUNDLE|RUSTUP|CC_TEST)_|^(OS|NODE|PYTHON|GO111MODULE|COVERAGE.*|TERM|RUSTFLAGS)$/i;
const VARIABLE = /\$\{(\w+)\}|\$(\w+)/g;
/** OMS asks for its own reports, and the plug-ins that write these are often installed by CI alone. */
const REPORT_OPTION = / --(cov-(branch|append)|(cov(-[a-z-]+)?|junit-?xml)(=\S+| (?!-)\S+)?)(?= |$)/g;
/** The census adds to these, so a check must not replace them. */
const SHARED = Object.keys(
  combine(({ census }) => census?.env?.({ work: "", reports: "", append: () => "", isRetry: false })),
);
const ADAPTERS = collect(({ commands }) => commands?.asCheck);

/** The projects that the calls work on: by their programs where those tell, else by their folder. */
function projectsOf(calls: readonly Call[], cwd: string, all: readonly DetectedProject[]): DetectedProject[] {
  const nearest = (folder: string, among: readonly DetectedProject[]): DetectedProject[] =>
    among
      .filter((project) => holds(project.folder, folder))
      .sort(
        (left, right) =>
          right.folder.length - left.folder.length + (Number(right.folder !== ".") - Number(left.folder !== ".")),
      )
      .slice(0, 1);
  const found = calls.flatMap(({ words, cwd }) => {
    const programs = layersOf(words).map(([program = ""]) => nameOf(program));
    const able = all.filter(({ ecosystem: { commands } }) =>
      programs.some((program) => commands?.programs?.includes(program) || commands?.staticChecks?.includes(program)),
    );
    return nearest(cwd, able);
  });
  const placed = nearest(cwd, [
    ...all.filter(({ isFallback, checks }) => !isFallback && checks.length > 0),
    ...all.filter(({ isFallback }) => isFallback),
  ]);
  return [...new Set(found.length > 0 ? found : placed)];
}

export function fromManifests(project: DetectedProject, all: readonly DetectedProject[], root: Checkout): Candidate[] {
  const { folder: cwd, source } = project;
  const candidateOf = ({ name, run }: DetectedProject["checks"][number]): Candidate => {
    const { calls } = meaningOf(run, cwd, root);
    // The ecosystem has fitted its own command to the sandbox, but not the repository's scripts.
    const inner = calls.filter(({ within }) => within !== "step");
    const obstacles = inner.flatMap(({ obstacle }) => obstacle ?? []);
    const obstacle = obstacles.find(({ isHarmful }) => isHarmful) ?? obstacles[0] ?? missingTool(inner, all, root);
    const projects = [...new Set([project, ...(inner.length > 0 ? projectsOf(inner, cwd, all) : [])])];
    return { name, run, cwd, source, kind: kindOf({ name }), job: null, projects, calls, obstacle };
  };
  const usual = project.checks.map(candidateOf);
  if (usual.some(({ kind, obstacle }) => kind === "test" && !obstacle)) return usual;
  const spares = project.spareTests?.map((run) => candidateOf({ name: "test", run })) ?? [];
  return [...usual, ...spares.filter(({ obstacle }) => !obstacle).slice(0, 1)];
}

/** The command with its tool started as the manifests start it, since that is the way which the set-up provides for. */
function withLauncher(simple: Simple, calls: readonly Call[], project: DetectedProject | undefined): string[] {
  const tool = calls[0]?.purpose?.tool;
  const at = simple.words.findIndex((word) => nameOf(word) === tool);
  const usual = project?.checks
    .map(({ run }) => run.split(" "))
    .find((words) => words.some((word) => nameOf(word) === tool));
  if (!usual || at < 0 || usual.includes("&&") || (at > 0 && project?.setup?.startsWith(`${simple.words[0]} `)))
    return simple.written;
  return [...usual.slice(0, usual.findIndex((word) => nameOf(word) === tool) + 1), ...simple.written.slice(at + 1)];
}

function assignmentsOf(env: Env): string[] {
  return Object.entries(env)
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !CI_ONLY.test(name) && value && !/[$`\n]/.test(value))
    .map(([name, value]) => `${name}=${/^[\w./:,=@+-]+$/.test(value) ? value : shellWord(value)}`);
}

function lineOf(simple: Simple, words: readonly string[], env: Env): string {
  const assignments = [...assignmentsOf(env), ...simple.assignments].map((text) =>
    text.replace(/^(\w+)=(?!"?\$)/, (whole, name) => (SHARED.includes(name) ? `${name}="$${name} "` : whole)),
  );
  const command = ADAPTERS.reduce((text, adapt) => adapt(text), words.join(" ").replace(REPORT_OPTION, ""));
  return [...assignments, command].join(" ");
}

function obstacleOfCi(line: string, env: Env, cwd: string, root: Checkout): Obstacle | null {
  const unknown = [
    ...line.replace(/'[^']*'/g, (quoted) => (quoted.includes("$CI_") ? quoted : "")).matchAll(/\$\{?([A-Za-z_]\w*)/g),
  ]
    .map(([, name = ""]) => name)
    .filter((name) => !["HOME", "PWD", "PATH", ...SHARED].includes(name));
  const hasSecret = Object.entries(env).some(([name, value]) => value.includes(CI_SECRET) && !CI_ONLY.test(name));
  if (hasSecret || line.includes(CI_SECRET)) return { reason: "needs a secret", isHarmful: true };
  // These could never run, so they are as surely out as a harmful step.
  if (unknown.length > 0) return { reason: "uses a value that only CI has", isHarmful: true };
  return /^(\/|\.\.)/.test(cwd) || !root.has(cwd)
    ? { reason: "runs in a folder that CI makes", isHarmful: true }
    : null;
}

/** Such a tool keeps the project's dependencies to itself, so no other command would find them. */
function installsForItself(project: DetectedProject | undefined): Obstacle | null {
  const test = project?.setup ? project.checks.find((check) => kindOf(check) === "test") : undefined;
  return test ? obstacleIn(test.run.split(" "), []) : null;
}

function rewritesFiles(kind: CheckKind | null, calls: readonly Call[]): Obstacle | null {
  const writes = kind === "lint" && calls.some(({ words }) => words.some((word) => /^--(write|fix)$/.test(word)));
  return writes ? { reason: "rewrites files" } : null;
}

function fromCommand(
  simple: Simple,
  script: Job["scripts"][number],
  job: Job,
  all: readonly DetectedProject[],
  root: Checkout,
): Candidate[] {
  const { cwd } = simple;
  const start = /^(\/|\.\.)/.test(cwd) ? "." : cwd;
  const written = meaningOf(simple.written.join(" "), start, root);
  const { kind } = written;
  // A step that publishes is kept only so that the operator sees it left out.
  if (!kind && !written.obstacle?.reason.startsWith("publishes")) return [];
  if (isAside(written.calls[0]?.cwd ?? cwd) && !/(^|\/)(tests?|build)$/.test(cwd)) return [];
  const projects = projectsOf(written.calls, start, all);
  const env = { ...script.env, ...simple.exported };
  const read = Object.fromEntries(Object.entries(env).filter(([name]) => !job.constants.includes(name)));
  const words = withLauncher(simple, written.calls, projects[0]);
  // CI may have put a dependency's program on PATH, as the action setup-biome does.
  const isInstalled = isDependencyProgram(words[0] ?? "") && !missingTool(written.calls, all, root);
  const launcher = (isInstalled && projects[0]?.ecosystem.commands?.launcher) || [];
  const run = lineOf(simple, [launcher, words].flat(), read);
  const { calls, obstacle: own } = meaningOf(run, start, root);
  const obstacles = [
    written.obstacle?.isHarmful ? written.obstacle : own,
    obstacleOfCi(run, env, cwd, root),
    kind === "test" || script.obstacle === ONE_PART ? script.obstacle : null,
    rewritesFiles(kind, calls),
    installsForItself(projects[0]),
  ];
  const obstacle = obstacles.find((one) => one?.isHarmful) ?? obstacles.find(Boolean) ?? missingTool(calls, all, root);
  return [{ run, cwd, source: job.source, kind: kind ?? "build", job, projects, calls, obstacle }];
}

export function fromJob(job: Job, all: readonly DetectedProject[], root: Checkout): Candidate[] {
  return job.scripts.flatMap((script) => {
    const env = new Map(Object.entries(script.env));
    const text = script.text.replace(VARIABLE, (whole, braced, bare) => env.get(braced ?? bare) ?? whole);
    return simplesOf(text, script.cwd)
      .filter(({ isPlain }) => isPlain)
      .flatMap((simple) => fromCommand(simple, script, job, all, root));
  });
}
