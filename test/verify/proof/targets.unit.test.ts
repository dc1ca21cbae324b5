import { expect, test } from "vitest";
import { isError } from "../../../src/syntax/parse.ts";
import { findAll } from "../../../src/syntax/walk.ts";
import { codeOf } from "../../../src/verify/proof/changes.ts";
import { applied } from "../../../src/verify/proof/patch.ts";
import { choose } from "../../../src/verify/proof/targets.ts";

const FILES = {
  "a.js": `"use strict";
const { rate } = require("./rate.js");
const LIMIT = 10;
function tax(price, seen = new Set()) { // A comment.
  if (price < 0) return 0;
  if (price > LIMIT) console.log("large");
  save(
    price,
  );
  try {
    switch (rate.kind) {
      case "food":
      case "drink":
        return Math.log(price);
    }
  } catch (error) {
    throw new Error(\`No tax on \${price} today\`);
  }
  return rate ? price / 5 : free();
}
exports.names = (items) => {
  const rows = load();
  rows.check();
  return items
    .map((item) => item.name)
    .sort();
};
module.exports = { tax };
`,
  "a.ts": `import type { Cart } from "./cart.ts";
import "./polyfill.ts";
export type Kind = "food" | "drink";
enum Level {
  Low = "low",
  High = 20,
}
export class Till {
  @Guard("manager")
  count(cart: Cart): number {
    this.logger.debug("counting");
    for (const row of cart.rows)
      if (row.isFree && row.isOld) throw new Error("It is empty");
    return query(\`
      select 1
      where \${cart.id} > 0
    \`) as number;
  }
}
`,
  "a.jsx": `export function Receipt({ sum, overdue }) {
  const options = {
    isFinal: false,
    label: "Your receipt",
    sum,
  };
  return (
    <div className="receipt">
      <PayIcon size={16} />
      <Total
        {...options}
        style={{ margin: 0 }}
        onPay={pay}
      />
      {overdue && <strong>Pay today</strong>}
    </div>
  );
}
`,
  "a.vue": `<script setup lang="ts">
const sum = price * count;
</script>
<template>
  <!-- <p>{{ old }}</p> -->
  <p v-if="sum > 0" class="sum" gap-3>{{ sum }}</p>
  <p v-else>Free</p>
  <ul>
    <Row v-for="row in rows"
      :key="row.id"
      @click="pick(row)" />
  </ul>
</template>
<style>p { color: red }</style>
`,
  "a.svelte": `<script>
  export let rows = [];
</script>
{#if rows.length > 1}
  {#each rows as row}
    <Row {row} on:click={() => pick({ row })} />
  {/each}
{:else}
  {@html empty}
{/if}
`,
  "a.py": `import logging
log = logging.getLogger(__name__)
RATES = {
    "food": 5,
}
@managers_only
def tax(price: int, rows=None) -> int:
    """The tax."""
    log.info("taxing")
    with lock:
        try:
            total = sum(rows[1:])
        except (KeyError, ValueError):
            raise Refused("No such row")
    if price < 0:
        return 0
    return round(price + total)
`,
  "a.rs": `use std::fmt;
#[derive(Debug)]
pub struct Cart {
    #[serde(rename = "n")]
    count: u32,
}
pub fn tax(cart: &mut Cart) -> Result<u32, Error> {
    log::info!("taxing");
    if cart.count == 0 {
        return Err(Error);
    }
    if let Some(free) = cart.free() {
        cart.count -= free;
    }
    let rows = cart
        .rows()
        .filter(|row| row.is_paid)
        .count();
    for row in 0..rows {
        pay(row)?;
    }
    Ok(cart.count / 5)
}
#[cfg(test)]
mod tests { #[test] fn one() { assert!(tax() > 1); } }
`,
  "a.go": `package a
import "log"
type Cart struct {
	Count int \`json:"count"\`
	rows []int
}
func Tax(cart *Cart) (int, error) {
	log.Println("taxing")
	rate, err := load(cart)
	if err != nil {
		return 0, err
	}
	if cart.Count == 0 {
		return 0, errEmpty
	}
	for _, row := range cart.rows[1:] {
		cart.Count += row
	}
	cart.Count++
	return cart.Count / rate, nil
}
`,
};

async function chosen(path, text) {
  const after = await codeOf(path, text, false);
  const added = text.split("\n").map((_, index) => index + 1);
  const hunks = [{ at: 1, was: 1, added, removed: [] }];
  return choose([{ path, before: null, after, added: new Set(added), removed: new Set(), hunks }]);
}

/** Each line of the file, and under it what is tried on it. */
function listing(text, { targets, untried }) {
  const notes = (line) => [
    ...targets
      .filter(({ lines }) => lines.includes(line))
      .map(({ mutants: [{ how, isProbe }] }) => how + (isProbe ? " (crashes)" : "")),
    ...untried.filter(({ lines }) => lines.includes(line)).map(({ reason }) => reason),
  ];
  return text
    .split(/\r?\n/)
    .flatMap((line, index) => [line, ...notes(index + 1).map((note) => `        » ${note}`)])
    .join("\n");
}

test.each(Object.entries(FILES))("%s: the mutants of each line", async (path, text) => {
  const choice = await chosen(path, text);
  await expect(listing(text, choice)).toMatchFileSnapshot(`testdata/${path}.txt`);
  expect(choice.untried).toEqual([]);
  const saved = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  expect(listing(text, await chosen(path, saved))).toBe(listing(text, choice));
  for (const mutant of choice.targets.flatMap(({ mutants }) => mutants)) {
    const { root } = await codeOf(path, applied(text, [mutant]), false);
    expect(findAll(root, isError), mutant.text).toEqual([]);
  }
});

test.each([
  ["a.js", "function f() {\n  debugger;\n}\n", [2]],
  ["a.rs", "macro_rules! twice {\n    ($a:expr) => { $a + $a };\n}\n", [1, 2]],
  ["a.vue", '<template lang="pug">\np {{ sum }}\n</template>\n', [1, 2, 3]],
])("%s: code that no rule knows is untried", async (path, text, lines) => {
  expect((await chosen(path, text)).untried).toMatchObject([{ path, lines }]);
});

test("Go: a mutant keeps the last use of a name, which the compiler insists on", async () => {
  const text = 'package a\nimport "os"\nfunc F(n int) {\n\tk := n\n\tuse(k)\n\tuse(n)\n\tos.Exit(n)\n}\n';
  const { targets } = await chosen("a.go", text);
  expect(targets.slice(1).map(({ mutants }) => mutants[0].text)).toEqual([
    "if false { use(k) }",
    "",
    "if false { os.Exit(n) }",
  ]);
});
