import { printGitHub } from "./formats/github.ts";
import { codeQualityOf } from "./formats/gitlab.ts";
import { markdownOf } from "./formats/markdown.ts";
import { type Judged, judge } from "./judge.ts";
import { jsonOf, textOf } from "./output.ts";
import { EXIT_CODES, type Options } from "./result.ts";

/** Judges the change, prints the result and returns the exit code. */
export async function run(options: Options): Promise<number> {
  const judged = await judge(options, process.cwd());
  print(judged, options);
  return EXIT_CODES[judged.result.verdict];
}

function print(judged: Judged, options: Options): void {
  const { change, result } = judged;
  const { format, json } = options;
  const error = result.verdict === "error" || !change ? (result.problems[0]?.text ?? "") : null;
  const textFor = (stream: NodeJS.WriteStream): string =>
    error ?? (change ? textOf(change, result, options, stream) : "");
  if (format === "github") {
    printGitHub(judged, options, textFor(process.stdout));
    return;
  }
  if (json) console.log(JSON.stringify(jsonOf(change, result, options), null, 2));
  else if (format === "gitlab") console.log(JSON.stringify(codeQualityOf(result, options), null, 2));
  else if (format === "markdown") console.log(markdownOf(judged, options));
  else if (error === null) console.log(textFor(process.stdout));
  // GitLab's standard output goes to a file, so the job's log gets the text here.
  if (error !== null || format === "gitlab") console.error(textFor(process.stderr));
}
