import type { ChildProcess } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Duplex } from "node:stream";
import { messageOf, OmsError } from "../platform/errors.ts";
import { forceFolder, removeFolder } from "../platform/folders.ts";
import { packagePath } from "../platform/package.ts";
import { findProgram } from "../platform/programs.ts";
import { shellWord } from "../platform/text.ts";
import { runBounded, SHELL } from "./bounded.ts";
import { forwardPorts } from "./forward.ts";
import { isNamespaceFault, namespaceFix } from "./namespaces.ts";
import { connectNamespace, findSlirp } from "./network.ts";
import type { Layer, Outcome, Places, Sandbox, SandboxRequest } from "./sandbox.ts";
import { createPlaces, hiddenInSystem, SYSTEM_FOLDERS } from "./sandbox.ts";

/** The same in every run, so that paths which an installer recorded stay true. */
const INSIDE: Places = { work: "/oms/work", home: "/oms/home", tmp: "/tmp", reports: "/oms/reports" };

// Descendants die only with both a process namespace and --die-with-parent. Root keeps its capabilities unless told.
const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

const LAUNCHER = `echo started >&2; "$0" -c "$1" </dev/null 2>&1; code=$?
set -- /proc/[0-9]*; echo "processes $#" >&2
command -p grep -hE '^(Ip|Tcp|Udp):|NoRoutes|NoPorts' /proc/net/snmp /proc/net/snmp6 >&2; exit $code`;
const FORWARDER = `{ NODE_OPTIONS= ${shellWord(process.execPath)} /oms/forward.cjs /oms/ports & } | read -r _ || exit 1\n`;

let overlayWorks: Promise<boolean> | undefined;

export const bubblewrap: Sandbox = {
  note: null,
  inside: () => INSIDE,
  canLayer: (folder) => (overlayWorks ??= probeOverlay(folder)),
  run,
};

async function run(request: SandboxRequest): Promise<Outcome> {
  const program = findProgram("bwrap");
  if (!program) {
    throw new OmsError("bubblewrap (bwrap) is not installed.", "Install it: sudo apt-get install bubblewrap");
  }
  const slirp = request.network ? findSlirp() : null;
  const hasOwnLoopback = !request.network || slirp !== null;
  const ports =
    hasOwnLoopback && request.forwardPorts?.length
      ? await forwardPorts(request.forwardPorts, dirname(request.places.tmp))
      : null;
  // Node keeps its own path, from which some builds find their libraries.
  const forwarder = {
    [process.execPath]: process.execPath,
    "/oms/forward.cjs": packagePath("config/verify/forward.cjs"),
    "/oms/ports": ports?.folder ?? "",
  };
  const args = [
    ...["--args", "3"],
    ...ISOLATION,
    ...mounts(request),
    ...(request.network ? networkOptions(slirp !== null) : []),
    ...(ports ? Object.entries(forwarder).flatMap(([target, source]) => ["--ro-bind", source, target]) : []),
    ...[
      "--remount-ro",
      "/",
      "--chdir",
      INSIDE.work,
      "/bin/sh",
      "-c",
      (ports ? FORWARDER : "") + LAUNCHER,
      SHELL,
      request.command,
    ],
  ];
  // Bubblewrap itself runs unconfined, where a variable such as LD_PRELOAD would run the repository's code. So it gets
  // the variables as arguments, and through a pipe, since other users can read a command line.
  const variables = Object.entries(request.env).flatMap(([name, value]) => ["--setenv", name, value]);
  if (variables.some((word) => word.includes("\0"))) throw new Error("A variable holds a NUL character.");
  let connecting: Promise<string | null> | undefined;
  const onSpawn = (child: ChildProcess): void => {
    const [options, info, resolver] = child.stdio.slice(3) as Duplex[];
    options?.end(variables.map((word) => `${word}\0`).join(""));
    if (slirp && info && resolver) connecting = connectNamespace(slirp, child, info, resolver).catch(messageOf);
  };
  const { launcher, ...outcome } = await runBounded(
    { file: program, args, env: {}, pipes: slirp ? 3 : 1, onSpawn },
    request,
  ).finally(() => ports?.close());
  const networkFault = await connecting;
  if (networkFault && !outcome.ended && !launcher.trim())
    throw new OmsError(`slirp4netns could not give set-up the network: ${networkFault}`, "Fix that, then retry.");
  if (!outcome.ended && (!/^started$/m.test(launcher) || outcome.exit === null)) throw fault(launcher);
  // The namespace's init and the launcher are always there.
  const expected = ports ? 3 : 2;
  const leftProcesses = Number(launcher.match(/^processes (\d+)/m)?.[1]) > expected;
  return { ...outcome, leftProcesses, ...(!request.network && { failedConnections: failedConnections(launcher) }) };
}

/** Reads the kernel's counters, which start at zero in a new network namespace. Each table is a row of names, then one of values. */
function failedConnections(counters: string): Outcome["failedConnections"] {
  const rose = (table: string, name: string): boolean => {
    const [names = [], values = []] = (counters.match(new RegExp(`^${table}: .*`, "gm")) ?? []).map((row) =>
      row.split(" "),
    );
    return Number(values[names.indexOf(name)]) > 0;
  };
  // A look-up fails with no route, or with no listener where the resolver is on loopback.
  const unroutable =
    rose("Ip", "OutNoRoutes") || rose("Udp", "NoPorts") || /^(Ip6OutNoRoutes|Udp6NoPorts)\s+[1-9]/m.test(counters);
  return { refused: rose("Tcp", "AttemptFails"), unroutable };
}

function mounts({ places, readPaths = [], hidden = [], layers = [], beside = [] }: SandboxRequest): string[] {
  const system = SYSTEM_FOLDERS.filter((path) => existsSync(path));
  const masked = hiddenInSystem(hidden);
  return [
    ...system.flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
    ),
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run", "--tmpfs", "/var/tmp"],
    ...masked.flatMap((path) => (statSync(path).isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path])),
    ...Object.entries(INSIDE).flatMap(([name, path]) => ["--bind", places[name as keyof Places], path]),
    ...readPaths.flatMap((path) => ["--ro-bind-try", path, path]),
    ...beside.flatMap(({ source, path }) => ["--bind", source, resolve(INSIDE.work, path)]),
    ...layers.flatMap((layer) => overlay(layer, places)),
  ];
}

function networkOptions(isPrivate: boolean): string[] {
  // With systemd-resolved or WSL, this file is a link out of /etc.
  const resolver = existsSync("/etc/resolv.conf") ? realpathSync("/etc/resolv.conf") : "/run/resolv.conf";
  return isPrivate
    ? ["--info-fd", "4", "--ro-bind-data", "5", resolver]
    : ["--share-net", "--ro-bind-try", resolver, resolver];
}

function overlay({ source, place, path, changes }: Layer, places: Places): string[] {
  // An earlier command may have left a link where the layer goes.
  if (path) forceFolder(places[place], path);
  const folders = ["upper", "scratch"].map((name) => join(changes, name));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  return ["--overlay-src", source, "--overlay", ...folders, join(INSIDE[place], path)];
}

/** Overlays need bubblewrap 0.10, Linux 5.11, and a file system that can hold the changes. */
async function probeOverlay(parent: string): Promise<boolean> {
  const folder = mkdtempSync(join(parent, "overlay-"));
  const [source, work] = [join(folder, "source"), join(folder, "work")];
  for (const path of [join(source, "old"), work]) mkdirSync(path, { recursive: true });
  const outcome = await run({
    command: "/bin/rmdir layer/old && /bin/mkdir layer/old",
    places: { work, home: work, tmp: work, reports: work },
    env: {},
    timeoutSeconds: 30,
    layers: [{ source, place: "work", path: "layer", changes: join(folder, "changes") }],
  }).catch(() => null);
  await removeFolder(folder);
  return outcome?.exit === 0;
}

function fault(words: string): OmsError {
  const problem = `The sandbox failed: ${words.replace(/^started$/m, "").trim() || "bubblewrap was killed"}`;
  if (!isNamespaceFault(words)) {
    return new OmsError(problem, "Fix what bubblewrap reports, check free memory and disk space, then retry.");
  }
  return new OmsError(problem, namespaceFix());
}

/** Really starts bubblewrap. Throws an `OmsError` with the fix when it does not work here. */
export async function probeSandbox(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "oms-probe-"));
  try {
    await bubblewrap.run({ command: ":", places: createPlaces(folder), env: {}, timeoutSeconds: 30 });
  } finally {
    await removeFolder(folder);
  }
}
