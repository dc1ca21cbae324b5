const CLAIM = [
  /\b(?:I|we)(?:['’]ve| have)?(?: (?:just|now|also|already|successfully))* (?:add|creat|updat|modifi|chang|fix|implement|edit|refactor|remov|delet|renam|replac|patch|appli)ed\b/i,
  /\b(?:I|we)(?:['’]ve| have)? (?:wrote|written|rewrote|rewritten|made (?:the|these|some) (?:change|edit|fix))/i,
  /^\W*(?:add|creat|updat|modifi|fix|implement|edit|refactor|remov|renam|replac)ed\b/i,
  /\b(?:has|have) been (?:add|creat|updat|modifi|chang|fix|implement|appli|remov)ed\b/i,
  /已(?:经|經)?(?:成功)?(?:修改|修复|修復|创建|建立|添加|新增|更新|实现|實作|實現|删除|刪除|重构|重構)/,
];
/** A sentence about OMS's own records claims nothing of the files. */
const BOOKKEEPING =
  /\b(?:tasks?|task_\d+|plan|PRD|stor(?:y|ies)|snapshot|wiki|notes?|stage|scorecard|nothing|no (?:files?|changes?))\b|任务|任務|计划|計畫/i;
const FILE_NAME = /[\w@-][\w./@-]{0,200}\.[a-z]{1,5}\b/gi;
const MAX_MESSAGE_CHARS = 20_000;

export interface Changes {
  /** Whether any file changed in this turn. */
  inTurn: boolean;
  /** The paths that differ from the session's start. */
  paths: readonly string[];
  /** Whether a word is the name of one of the project's files. */
  isFile(name: string): boolean;
}

/** The first sentence of `message` that claims a change which the files do not show. */
export function falseClaim(message: string, { inTurn, paths, isFile }: Changes): string | null {
  const sentences = message.slice(-MAX_MESSAGE_CHARS).split(/(?<=[.!?])\s+|[。！？\n]/);
  const isFalse = (sentence: string): boolean => {
    const named = sentence.match(FILE_NAME) ?? [];
    if (named.some((name) => paths.some((path) => `/${path}`.endsWith(`/${name}`) || name.endsWith(`/${path}`))))
      return false;
    const files = named.filter((name) => !name.includes("snow/"));
    return files.some(isFile) || (!inTurn && (files.length > 0 || (named.length === 0 && !BOOKKEEPING.test(sentence))));
  };
  return sentences.find((sentence) => CLAIM.some((claim) => claim.test(sentence)) && isFalse(sentence)) ?? null;
}
