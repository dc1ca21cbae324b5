// What runs in the panes that live all day. It loads only its role's modules, which takes longer and holds less memory.
import { runPane } from "./pane-bundle.ts";

await runPane(process.argv.slice(2));
