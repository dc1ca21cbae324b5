// The board in a terminal: its keys, and drawing it again as things change.
import { emitKeypressEvents, type Key } from "node:readline";
import { messageOf } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";
import type { Tmux } from "../tmux/tmux.ts";
import { drawBoard, hardWrapped } from "./board.ts";
import { Pager, type ViewName } from "./pager.ts";
import type { StatusReader } from "./read.ts";
import { ReviewView, type SendNotes } from "./review-view.ts";

const REFRESH_MS = 250;
const VIEW_KEYS: Record<string, ViewName | "review"> = {
  o: "output",
  f5: "output",
  d: "diff",
  f6: "diff",
  r: "review",
  f7: "review",
};

/** Never returns. Only lines that have changed are written again. `tmux` is given in OMS's own session. */
export async function watchBoard(reader: StatusReader, sendNotes: SendNotes, tmux?: Tmux): Promise<never> {
  const { stdin, stdout } = process;
  const pane = process.env.TMUX_PANE ?? "";
  let drawn: string[] = [];
  let pager: Pager | ReviewView | null = null;
  const draw = (): void => {
    const screen = {
      columns: Math.max(10, stdout.columns),
      rows: Math.max(4, stdout.rows),
      color: !process.env.NO_COLOR,
      inSession: tmux !== undefined,
    };
    let lines: string[];
    try {
      lines = pager?.draw(screen) ?? drawBoard(reader.status(), Date.now(), screen);
    } catch (error) {
      lines = hardWrapped(printable(messageOf(error)), screen.columns);
    }
    let output = "";
    for (let row = 0; row < Math.min(screen.rows, Math.max(lines.length, drawn.length)); row++) {
      if (lines[row] !== drawn[row]) output += `\x1b[${row + 1};1H\x1b[2K${lines[row] ?? ""}`;
    }
    if (output) stdout.write(output);
    drawn = lines;
  };
  const show = async (view: ViewName | "review" | null): Promise<void> => {
    if (pager instanceof Pager) pager.close();
    pager = view === "review" ? new ReviewView(reader, sendNotes) : view && new Pager(view, reader, draw);
    // With pastes marked, a line break in one does not end a note, and what follows it is not taken for commands.
    stdout.write(view === "review" ? "\x1b[?2004h" : "\x1b[?2004l");
    if (pager instanceof ReviewView) await pager.next();
  };
  const leave = async (): Promise<void> => {
    await show(null);
    await tmux?.zoom(pane, false);
  };
  const isZoomed = async (): Promise<boolean> =>
    (await tmux?.tryRun("display-message", "-p", "-t", pane, "#{&&:#{window_zoomed_flag},#{window_active}}")) === "1";
  const passOn = async (key: Key): Promise<void> => {
    if (pager instanceof Pager) pager.press(key.name ?? "");
    else if (await pager?.press(key)) await leave();
  };
  const press = async (key: Key): Promise<void> => {
    if (pager instanceof ReviewView && pager.isTakingText) return passOn(key);
    const { name = "", ctrl } = key;
    const view = VIEW_KEYS[name];
    const leaves = name === "q" || name === "escape" || (ctrl && name === "c");
    if (!tmux && leaves && (ctrl || !pager)) process.exit(0);
    if (pager && (leaves || (view === pager.name && (!tmux || (await isZoomed()))))) {
      await leave();
    } else if (view) {
      await tmux?.zoom(pane, true);
      await show(view);
    } else await passOn(key);
  };
  // One thing at a time, so that a resize is never judged in the middle of a zoom.
  let last = Promise.resolve();
  const inTurn = (work: () => Promise<void>): void => {
    last = last.then(work).then(draw, draw);
  };

  stdout.write("\x1b[?1049h\x1b[?25l");
  process.on("exit", () => stdout.write("\x1b[?2004l\x1b[?25h\x1b[?1049l"));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  if (stdin.isTTY) {
    emitKeypressEvents(stdin.setRawMode(true));
    stdin.on("keypress", (_, key: Key) => inTurn(() => press(key)));
  }
  stdout.on("resize", () => {
    stdout.write("\x1b[2J");
    drawn = [];
    // F1 ends the zoom, and so does a question that opens its pane.
    inTurn(async () => {
      if (tmux && pager && !(await isZoomed())) await show(null);
    });
  });
  draw();
  for (const key of ["F5", "F6", "F7"]) await tmux?.tryRun("bind-key", "-n", key, "send-keys", "-t", pane, key);
  return new Promise(() => setInterval(draw, REFRESH_MS));
}
