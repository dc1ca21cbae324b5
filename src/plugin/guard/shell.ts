// Judges a shell command by where it writes. What its words do not show is left to the comparison afterwards.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename } from "node:path";
import { pathFrom, readScript, type Script, UNKNOWN } from "../../shell/script.ts";
import { findActions, operandsOf, programName, scriptGiven, unwrap } from "../../shell/wrappers.ts";
import { NOTE_FOLDERS } from "../places.ts";
import { gitFolder, gitWords } from "./git.ts";
import { effectOf, isPlainVariable } from "./programs.ts";
import type { Zones } from "./zones.ts";

/** The most that a tool call may do, and the part of it that does so. */
export interface Objection {
  level: (typeof LEVELS)[number];
  cause: string;
}

const LEVELS = ["reads", "checks", "unknown", "commits", "edits", "sealed"] as const;
const MAX_NESTING = 8;
/** A variable from outside the command. What a command prints is mostly a path under its folder, and this is not. */
const INHERITED = UNKNOWN + UNKNOWN;
const DEVICES = /^(\/dev\/(null|stdout|stderr|tty|fd\/[12])|nul)$/;
/** The state, the plugin's own entry points, or a grant of trust, named inside another language's program. */
const MENTIONS_STATE = `\\.snow\\W{1,6}oms-state(?![\\\\/](${NOTE_FOLDERS.join("|")})(?![^\\s'"]*\\.\\.))|oh-my-snow(-hook|-events|(\\.js)?\\W+(mcp|uninstall|setup))|\\boms (uninstall|setup)|claude (mcp remove|plugins? (disable|uninstall|remove)).* oms\\b|oms-verify.*--trust|\\.oms\\W{1,6}grants`;

export function worst(findings: readonly Objection[]): Objection {
  const rank = ({ level }: Objection): number => LEVELS.indexOf(level);
  return findings.reduce((most, next) => (rank(next) > rank(most) ? next : most), { level: "reads", cause: "" });
}

export function judgeShell(source: string, cwd: string, zones: Zones, checks: readonly string[], depth = 0): Objection {
  if (depth > MAX_NESTING) return { level: "edits", cause: "shells nested this deeply" };
  const environment = {
    HOME: homedir(),
    GIT_WORK_TREE: zones.project,
    CLAUDE_PROJECT_DIR: zones.project,
    TMPDIR: process.env.TMPDIR ?? INHERITED,
  };
  const script = readScript(source, cwd, environment, INHERITED);
  const judge = new Judge(script, cwd, zones, checks, depth);
  const mentions = (): boolean => new RegExp(MENTIONS_STATE, "i").test(source);
  return worst([
    ...(script.isWhole
      ? []
      : [{ level: mentions() ? "sealed" : "unknown", cause: "a command that does not parse" } as const]),
    ...script.outputs.map(({ path, cwd }) => judge.write(path, cwd, false)),
    ...script.commands.map(({ words, cwd }) => judge.command(words, cwd)),
    ...script.assigned.map(judgeVariable),
  ]);
}

function judgeVariable(name: string): Objection {
  return { level: isPlainVariable(name) ? "reads" : "checks", cause: `setting ${name}` };
}

class Judge {
  constructor(
    private readonly script: Script,
    private readonly start: string,
    private readonly zones: Zones,
    private readonly checks: readonly string[],
    private readonly depth: number,
  ) {}

  command(words: readonly string[], given: string): Objection {
    const { inner, cwd, variables } = unwrap(words, given);
    const cause = words.join(" ").replace(/\0+/g, "…");
    const own = this.program(inner, cwd, cause);
    if ((own.level === "checks" || own.level === "unknown") && this.mayGrantTrust(inner))
      return { level: "sealed", cause };
    const isCheck = own.level !== "sealed" && own.level !== "reads" && this.checks.includes(inner.join(" "));
    return worst([isCheck ? { level: "checks", cause } : own, ...Object.keys(variables).map(judgeVariable)]);
  }

  /** Whether `oms-verify` gets an unknown word while the line has `--trust` elsewhere, as in `echo --trust | xargs oms-verify`. */
  private mayGrantTrust(words: readonly string[]): boolean {
    const line = words.join(" ");
    if (!/oms-verify/i.test(line) || !line.includes(UNKNOWN)) return false;
    const { commands, inputs } = this.script;
    return [...commands.flatMap((command) => command.words), ...inputs].some((word) => /--trust\b/.test(word));
  }

  private program(words: readonly string[], start: string, cause: string): Objection {
    const { inputs, isGuessed } = this.script;
    const text = scriptGiven(words, inputs);
    if (text !== null) {
      const inside = judgeShell(text, start, this.zones, this.checks, this.depth + 1);
      return worst([inside, { level: isGuessed ? "unknown" : "reads", cause }]);
    }
    if (findActions(words).length > 0) return this.find(words, start, cause);
    const cwd = programName(words[0]) === "git" ? pathFrom(start, gitFolder(words.slice(1))) : start;
    const isPath = (word: string): boolean => /^\.{0,2}\/|[\0*?]/.test(word) || existsSync(pathFrom(cwd, word));
    const { level, written = [], removed = [] } = effectOf(words, { inputs, isPath });
    if (level !== "reads" && this.mayTouchSealed(words, cwd)) return { level: "sealed", cause };
    const isElsewhere = level === "commits" && !this.isInProject(cwd);
    return worst([
      { level: isElsewhere ? "unknown" : level, cause },
      ...[
        ...written.map((path) => this.write(path, cwd, false)),
        ...removed.map((path) => this.write(path, cwd, true)),
      ].map((one) => (level === "reads" ? one : { ...one, cause })),
    ]);
  }

  write(path: string, cwd: string, deep: boolean): Objection {
    const cause = `writing ${path.replace(/\0+/g, "…")}`;
    if (DEVICES.test(path)) return { level: "reads", cause };
    const whole = pathFrom(cwd, path);
    if (whole.includes(UNKNOWN)) {
      // Such a path most often comes from a listing earlier in the line.
      const listed = this.script.commands.flatMap(({ words }) =>
        /^(echo|printf|ls|find|grep|rg)$/.test(words[0] ?? "") ? words.slice(1) : [],
      );
      const isState = (word: string): boolean => new RegExp(`${MENTIONS_STATE}|(^|/)\\.snow/?$`, "i").test(word);
      if (
        isState(path) ||
        (path === UNKNOWN && listed.some((word) => isState(word) || this.isSealed(word, cwd, false)))
      )
        return { level: "sealed", cause };
      const isPrinted = path.startsWith(UNKNOWN) && !path.startsWith(INHERITED);
      const place = isPrinted ? (listed.find((word) => word.startsWith("/")) ?? cwd) : whole;
      return { level: this.isInProject(place) ? "edits" : "unknown", cause };
    }
    if (this.zones.reaches(path, cwd, deep)) return { level: "sealed", cause };
    const zone = this.zones.of(path, this.script.isGuessed && this.isMissing(cwd) ? this.start : cwd);
    // Braces and patterns can climb out of the folder that they seem to be in.
    const isSure = !this.script.isGuessed && !/\{|(^|\/)\.[^/]*[*?[]/.test(path);
    return { level: zone === "work" ? "edits" : zone === "notes" && isSure ? "reads" : "unknown", cause };
  }

  /** By as much of the path as is known. */
  private isInProject(path: string): boolean {
    const known = path.replace(/[^/]*\0.*/s, "");
    return known !== "" && this.zones.of(known, this.start) === "work";
  }

  /** Whether the `cd` to it will fail, so that what follows a `;` runs where the line started. */
  private isMissing(folder: string): boolean {
    const mentions = this.script.commands.filter(({ words }) => words.some((word) => word.includes(basename(folder))));
    return !existsSync(folder) && mentions.every(({ words }) => words[0] === "cd");
  }

  private isSealed(word: string, cwd: string, deep: boolean): boolean {
    return !(word + cwd).includes(UNKNOWN) && this.zones.reaches(word, cwd, deep);
  }

  private find(words: readonly string[], cwd: string, cause: string): Objection {
    const { level } = worst(findActions(words).map((action) => this.command(action, cwd)));
    if (level !== "edits" && !words.includes("-delete")) return { level, cause };
    const firstTest = words.findIndex((word, at) => at > 0 && /^[-(!]/.test(word));
    const names = words.filter((_, at) => /^-i?name$/.test(words[at - 1] ?? ""));
    const spares =
      names.length > 0 &&
      !words.some((word, at) => /^(!|-not)$/.test(word) && !/^-i?(path|wholename)$/.test(words[at + 1] ?? "")) &&
      !names.some((name) => this.zones.hasNameLike(name));
    const starts = firstTest > 1 ? words.slice(1, firstTest) : ["."];
    return { level: starts.some((start) => this.isSealed(start, cwd, !spares)) ? "sealed" : level, cause };
  }

  private mayTouchSealed(words: readonly string[], cwd: string): boolean {
    const [name, args] = [programName(words[0]).toLowerCase(), words.slice(1)];
    if (name === "git") {
      const [command, ...rest] = gitWords(args);
      const has = (option: RegExp): boolean => rest.some((word) => option.test(word));
      // The state is ignored by Git, so only these remove it.
      if (command === "clean") return has(/^-\w*[xX]/) && !has(/^-\w*n|^--dry/) && this.isInProject(cwd);
      if (command === "stash") return has(/^(-\w*a|--all)/) && this.isInProject(cwd);
      if (command === "commit" || command === "tag" || command === "add") return false;
    }
    if (new RegExp(MENTIONS_STATE, "i").test([words.join(" "), ...this.script.inputs].join("\n"))) return true;
    if (this.isSealed(".", cwd, false)) return true;
    const isDeep = /^(chmod|chown|rimraf|trash|remove-item|rd|del)$/.test(name);
    const sweeping = operandsOf(args).slice(isDeep ? 0 : args.includes("--delete") ? -1 : args.length);
    return args.some((word) => this.isSealed(word.replace(/^[\w-]+=/, ""), cwd, sweeping.includes(word)));
  }
}
