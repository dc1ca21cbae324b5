import { NOTE_FOLDERS } from "../places.ts";
import { type Call, readScript, type Script, UNKNOWN } from "./commands.ts";
import { CHANGES, operandsOf, programName } from "./effect.ts";
import { gitWords } from "./git.ts";
import { effectOf, isPlainVariable } from "./programs.ts";
import type { Zones } from "./zones.ts";

/** The most that a tool call may do, and the part of it that does so. */
export interface Objection {
  level: (typeof LEVELS)[number];
  cause: string;
}

const LEVELS = ["reads", "checks", "unknown", "commits", "edits", "sealed"] as const;
const MAX_NESTING = 8;
const DEVICES = /^(\/dev\/(null|stdout|stderr|tty|fd\/[12])|nul)$/;
/** The state, or the plugin's own entry points, named inside another language's program. */
const MENTIONS_STATE = `\\.snow\\W{1,6}oms-state(?![\\\\/](${NOTE_FOLDERS.join("|")})(?![^\\s'"]*\\.\\.))|oh-my-snow(-hook|-events|(\\.js)?\\W+(mcp|uninstall|setup))`;

export function worst(findings: readonly Objection[]): Objection {
  const rank = ({ level }: Objection): number => LEVELS.indexOf(level);
  return findings.reduce((most, next) => (rank(next) > rank(most) ? next : most), { level: "reads", cause: "" });
}

export function judgeShell(source: string, cwd: string, zones: Zones, checks: readonly string[], depth = 0): Objection {
  if (depth > MAX_NESTING) return { level: "edits", cause: "shells nested this deeply" };
  const script = readScript(source, cwd);
  const judge = new Judge(script, zones, checks, depth);
  const mentions = (): boolean => new RegExp(MENTIONS_STATE, "i").test(source);
  return worst([
    ...(script.whole
      ? []
      : [{ level: mentions() ? "sealed" : "edits", cause: "a command that does not parse" } as const]),
    ...script.outputs.map(({ path, cwd }) => judge.write(path, cwd, false)),
    ...script.calls.map((call) => judge.call(call)),
    ...script.assigned.map(judgeVariable),
  ]);
}

function judgeVariable(name: string): Objection {
  return { level: isPlainVariable(name) ? "reads" : "checks", cause: `setting ${name}` };
}

class Judge {
  constructor(
    private readonly script: Script,
    private readonly zones: Zones,
    private readonly checks: readonly string[],
    private readonly depth: number,
  ) {}

  call({ words, cwd }: Call, wrappers = 0): Objection {
    const cause = words.join(" ").replaceAll(UNKNOWN, "…");
    if (programName(words[0] ?? "") === "find" && words.some((word) => /^-(delete|exec|ok)/.test(word))) {
      return this.find({ words, cwd }, cause);
    }
    const effect = wrappers > MAX_NESTING ? CHANGES : effectOf(words, this.script.inputs);
    switch (effect.kind) {
      case "reads":
        return { level: "reads", cause };
      case "runs":
        return worst([this.call({ words: effect.words, cwd }, wrappers + 1), ...effect.assigned.map(judgeVariable)]);
      case "script":
        return judgeShell(effect.source, this.script.guessed ? UNKNOWN : cwd, this.zones, this.checks, this.depth + 1);
      case "writes":
        return worst([
          ...effect.written.map((path) => this.write(path, cwd, false)),
          ...effect.removed.map((path) => this.write(path, cwd, true)),
        ]);
      default: {
        if (this.mayTouchSealed({ words, cwd })) return { level: "sealed", cause };
        if (this.checks.includes(words.join(" "))) return { level: "checks", cause };
        const outputs = "outputs" in effect ? effect.outputs.map((path) => this.write(path, cwd, false)) : [];
        return worst([{ level: effect.kind === "changes" ? "edits" : effect.kind, cause }, ...outputs]);
      }
    }
  }

  write(path: string, cwd: string, deep: boolean): Objection {
    const cause = `writing ${path.replaceAll(UNKNOWN, "…")}`;
    if (DEVICES.test(path)) return { level: "reads", cause };
    if ((path + cwd).includes(UNKNOWN)) return { level: this.hintsAtSealed(path, cwd) ? "sealed" : "edits", cause };
    if (this.zones.reaches(path, cwd, deep)) return { level: "sealed", cause };
    // Braces and patterns can climb out of the folder that they seem to be in.
    const isNote = !this.script.guessed && !/\{|(^|\/)\.[^/]*[*?[]/.test(path) && this.zones.of(path, cwd) === "notes";
    return { level: isNote ? "reads" : "edits", cause };
  }

  /** For a path that is known only in part: its known pieces, and the words that a pipe may have fed to it. */
  private hintsAtSealed(path: string, cwd: string): boolean {
    if (new RegExp(`${MENTIONS_STATE}|(^|/)\\.snow/?$`, "i").test(path)) return true;
    const fed =
      path === UNKNOWN ? this.script.calls.filter(({ words }) => /^(echo|printf|ls|find)$/.test(words[0] ?? "")) : [];
    const named = (word: string): boolean => /(^|\/)\.snow\/?$/.test(word) || this.isSealed(word, cwd, false);
    return fed.some(({ words }) => words.slice(1).some(named));
  }

  private isSealed(word: string, cwd: string, deep: boolean): boolean {
    return !(word + cwd).includes(UNKNOWN) && this.zones.reaches(word, cwd, deep);
  }

  private find({ words, cwd }: Call, cause: string): Objection {
    const firstTest = words.findIndex((word, at) => at > 0 && /^[-(!]/.test(word));
    const actions = words.flatMap((word, at) => {
      if (!/^-(exec|ok)/.test(word)) return /^-(delete|fprint|fls)/.test(word) ? [["rm", `./${UNKNOWN}`]] : [];
      const end = words.findIndex((later, index) => index > at && /^[;+]$/.test(later));
      return [words.slice(at + 1, end < 0 ? undefined : end).map((part) => part.replaceAll("{}", `./${UNKNOWN}`))];
    });
    const { level } = worst(actions.map((action) => this.call({ words: action, cwd }, 1)));
    if (level !== "edits") return { level, cause };
    const names = words.filter((_, at) => /^-i?name$/.test(words[at - 1] ?? ""));
    const spares =
      names.length > 0 &&
      !words.some((word, at) => /^(!|-not)$/.test(word) && !/^-i?(path|wholename)$/.test(words[at + 1] ?? "")) &&
      !names.some((name) => this.zones.hasNameLike(name));
    const starts = firstTest > 1 ? words.slice(1, firstTest) : ["."];
    return {
      level: starts.some((start) => this.isSealed(start, cwd, !spares)) ? "sealed" : level,
      cause,
    };
  }

  private mayTouchSealed({ words, cwd }: Call): boolean {
    const [first = "", ...args] = words;
    const name = programName(first);
    if (name === "git") {
      const [command, ...rest] = gitWords(args);
      // The state is ignored by Git, so only these remove it.
      if (command === "clean")
        return rest.some((word) => /^-\w*[xX]/.test(word)) && !rest.some((word) => /^-\w*n|^--dry/.test(word));
      if (command === "stash") return rest.some((word) => /^(-\w*a|--all)/.test(word));
      if (command === "commit" || command === "tag" || command === "add") return false;
    }
    if (new RegExp(MENTIONS_STATE, "i").test([words.join(" "), ...this.script.inputs].join("\n"))) return true;
    if (this.isSealed(".", cwd, false)) return true;
    const deep = /^(chmod|chown|rimraf|trash|remove-item|rd|del|ln)$/.test(name) || args.includes("--delete");
    const sweeping = name === "mv" ? operandsOf(args).slice(0, -1) : deep ? operandsOf(args) : [];
    return args.some((word) => this.isSealed(word.replace(/^[\w-]+=/, ""), cwd, sweeping.includes(word)));
  }
}
