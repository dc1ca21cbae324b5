// What runs in each pane of OMS's tmux session. It is no command for people.
import { join } from "node:path";
import { runSaved } from "../platform/bytecode.ts";

const { runPane } = runSaved<typeof import("./pane-bundle.ts")>(join(__dirname, "pane-bundle.cjs"), require);
void runPane(process.argv.slice(2));
