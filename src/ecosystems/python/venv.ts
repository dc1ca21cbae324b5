import { lstatSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { entriesOf, readPlainFile, walk } from "../../platform/folders.ts";
import { at, jsonTable } from "../manifest.ts";

const MAX_SCRIPT_BYTES = 100_000;
const SHALLOW = /^(bin|lib|lib\/[^/]+|lib\/[^/]+\/site-packages|.*\.dist-info)$/;

/** Both a shell script and a Python string: it starts the interpreter that stands beside the script. */
const RELATIVE_SHEBANG = `#!/bin/sh\n'''exec' "$(dirname -- "$0")/python" "$0" "$@"\n' '''`;

function filesOfVenv(folder: string): string[] {
  const isVenv = lstatSync(folder).isDirectory() && readPlainFile(join(folder, "pyvenv.cfg")) !== null;
  return isVenv ? walk(folder, (path) => SHALLOW.test(path)) : [];
}

/** tox and nox keep several in one folder. */
export function environmentsIn(folder: string): string[] {
  return /\.[tn]ox$/.test(folder) ? entriesOf(folder).map(({ name }) => join(folder, name)) : [folder];
}

/** Whether `folder` is a virtual environment into which a local project was copied, as `pip install .` does. */
export function holdsOwnCode(folder: string): boolean {
  return filesOfVenv(folder)
    .filter((path) => path.endsWith("/direct_url.json"))
    .map((path) => jsonTable(readPlainFile(join(folder, path)) ?? "").dir_info)
    .some((local) => local !== undefined && !at(local, "editable"));
}

/** A virtual environment records where it was made. This makes it work in any checkout, on that checkout's code. */
export function makeRelocatable(work: string, venv: string, madeAt: string): void {
  for (const path of filesOfVenv(join(work, venv)).filter((name) => /^bin\/|\.pth$|__editable__.*\.py$/.test(name))) {
    const file = join(work, venv, path);
    const text = readPlainFile(file, MAX_SCRIPT_BYTES);
    if (!text?.includes(madeAt) || text.includes("\0")) continue;
    const root = relative(dirname(file), work);
    if (path.endsWith(".pth")) writeFileSync(file, text.replaceAll(madeAt, root));
    else if (path === "bin/activate")
      writeFileSync(
        file,
        text.replace(/VIRTUAL_ENV=["']?\/.*/g, 'VIRTUAL_ENV="$(cd "$(dirname "$BASH_SOURCE")/.." && pwd)"'),
      );
    else if (path.startsWith("bin/"))
      writeFileSync(
        file,
        text.replace(/^#!.*python.*/, () => RELATIVE_SHEBANG),
      );
    else
      writeFileSync(file, text.replaceAll(`'${madeAt}`, `__import__('os').path.abspath(__file__ + '/../${root}') + '`));
  }
}
