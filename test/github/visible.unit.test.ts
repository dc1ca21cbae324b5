import { expect, test } from "vitest";
import { visibleText } from "../../src/github/visible.ts";

test.each([
  "Seen <!-- HIDDEN --> text",
  "Seen\r\n<!--\r\n\r\nHIDDEN\r\n\r\n-->",
  "Seen\n\n<!-- never closed\n\nHIDDEN",
  "Seen\n\n<div><!--\n\nHIDDEN\n\n</div>",
  "Seen\n\n<?HIDDEN?>\n\n<![CDATA[HIDDEN]]>",
  "Seen\n\n[//]: # (HIDDEN)",
  'Seen [link](https://example.com/HIDDEN "HIDDEN") [](HIDDEN)',
  'Seen ![HIDDEN](a.png) <img alt="HIDDEN"> <span title="HIDDEN"></span> <HIDDEN>',
  "Seen\n\n```js HIDDEN\ncode\n```",
  "| Seen |\n| - |\n| a | HIDDEN |",
  "Seen\n[^1]: this is HIDDEN\n\n    and HIDDEN too",
  "Seen <!-- [^1] -->\n\n[^1]: this is HIDDEN",
  "Seen <textarea><!-- HIDDEN --></textarea> <xmp><!-- HIDDEN --></xmp> <plaintext><!-- HIDDEN -->",
  "Seen\n\n```mermaid\ngraph TD\n%% HIDDEN\nA --> B\n```",
  'Seen\n\n```GeoJSON\n{"note": "HIDDEN"}\n```\n\n<pre lang="mermaid">%% HIDDEN</pre>',
  "Seen <video>HIDDEN</video> <template>HIDDEN</template>",
])("what the page does not show is left out: %j", (markdown) => {
  expect(visibleText(markdown)).toContain("Seen");
  expect(visibleText(markdown)).not.toMatch(/HIDDEN/i);
});

test("invisible characters go, in code and as entities too", () => {
  expect(visibleText("a\u200b\u{e0041}\ufe0f\u3164\u202e&#xE0042;&zwnj;b `c\u2060d`")).toBe("ab `cd`");
});

test("what the page shows keeps its shape", () => {
  const markdown = [
    "## Steps",
    "1. Open __init__.py\n2. Call `f(<!-- x -->)` with a < b && *c*",
    "```\n<!-- a comment in code -->\n\n\n  indented\n```",
    "> It said\n> no",
    "- [x] tried\n- [ ] fixed",
    "See https://example.com/a [^1], or 日本語.",
    "[^1]: A note that is used.",
  ].join("\n\n");
  expect(visibleText(markdown)).toBe(markdown);
  expect(visibleText("<details><summary>Log</summary>\n\nline\n</details>")).toBe("Log\n\nline");
  expect(visibleText("The <title> is wrong.\n\nSo is the <script>.")).toBe(
    "The <title> is wrong.\n\nSo is the <script>.",
  );
  expect(visibleText("| a | b |\n| - | - |\n| 1 | 2 |")).toBe("| a | b |\n| 1 | 2 |");
});

test("a body that is made to defeat a parser stops no poll", () => {
  expect(visibleText(`${"> ".repeat(20_000)}deep`)).toBeNull();
  expect(visibleText("_a*".repeat(20_000))).toHaveLength(60_000);
});
