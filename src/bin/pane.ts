// What runs in the panes of jobs, questions and the conductor, where a quick start matters. It is no command for people.
import { join } from "node:path";
import { runSaved } from "../platform/bytecode.ts";

const { runPane } = runSaved<typeof import("./pane-bundle.ts")>(join(__dirname, "pane-bundle.cjs"), require);
void runPane(process.argv.slice(2));
