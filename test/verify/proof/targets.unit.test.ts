import { expect, test } from "vitest";
import { isError } from "../../../src/syntax/parse.ts";
import { findAll } from "../../../src/syntax/walk.ts";
import { codeOf } from "../../../src/verify/proof/changes.ts";
import { mutated, targetsIn } from "../../../src/verify/proof/targets.ts";

/** Each row is a line of the file, then what is tried on it. */
const FILES = {
  "a.js": [
    ['"use strict";'],
    ['const { rate } = require("./rate.js");'],
    ["const LIMIT = 10;", "`10` becomes `11`"],
    ["function tax(price) { // A comment."],
    ["  if (price < 0) return 0;", "`(price < 0)` is negated", "`0` becomes `1`"],
    ['  if (price > LIMIT) console.log("large");'],
    ["  save(", "`save( price, );` is left out"],
    ["    price,", "`save( price, );` is left out"],
    ["  );"],
    ["  return rate ? price / 5 : free();", "`price / 5` becomes `price * 5`", "`free()` becomes `undefined`"],
    ["}"],
    ["exports.tip = (price) => half(price);", "`half(price)` becomes `undefined`"],
    ["module.exports = { tax };"],
  ],
  "a.ts": [
    ['import type { Cart } from "./cart.ts";'],
    ['export type Kind = "food" | "drink";'],
    ["interface Row { count: 1 }"],
    ["export function count(cart: Cart): number {"],
    ['  this.logger.debug("counting");'],
    ["  for (const row of cart.rows)", "`cart.rows` becomes `[]`"],
    ['    if (!row) throw new Error("empty");', "`(!row)` is negated", '`throw new Error("empty");` is left out'],
    ["  return cart.size as number;", "`cart.size` becomes `undefined`"],
    ["}"],
  ],
  "a.py": [
    ["import logging"],
    ["log = logging.getLogger(__name__)"],
    ["RATES = {", '`{ "food": 5, }` becomes `None`'],
    ['    "food": 5,', "`5` becomes `6`"],
    ["}"],
    ["def tax(price: int) -> int:"],
    ['    """The tax."""'],
    ['    log.info("taxing")'],
    ["    if price < 0:", "`price < 0` is negated"],
    ["        raise ValueError(price)", "`raise ValueError(price)` is left out"],
    ["    return round(price)", "`round(price)` becomes `None`"],
  ],
  "a.rs": [
    ["use std::fmt;"],
    ["pub struct Cart { count: u32 }"],
    ["pub fn tax(cart: &mut Cart) -> Result<u32, Error> {"],
    ['    log::info!("taxing");'],
    ["    if cart.count == 0 {", "`cart.count == 0` is negated"],
    ["        return Err(Error);", "`Err(Error)` becomes `Ok(Default::default())`"],
    ["    }"],
    ["    cart.count += 1;", "`cart.count += 1;` is left out"],
    ["    Ok(cart.count / 5)", "`cart.count / 5` becomes `cart.count * 5`"],
    ["}"],
    ["#[cfg(test)]"],
    ["mod tests { #[test] fn one() { assert!(tax() > 1); } }"],
  ],
  "a.go": [
    ["package a"],
    ['import "log"'],
    ["type Cart struct{ count int }"],
    ["func Tax(cart *Cart) (int, error) {"],
    ['\tlog.Println("taxing")'],
    ["\tif cart.count == 0 {", "`cart.count == 0` is negated"],
    ["\t\treturn 0, errEmpty", "`errEmpty` becomes the zero value"],
    ["\t}"],
    ["\tcart.count++", "`cart.count++` is left out"],
    ["\treturn cart.count / 5, nil", "`cart.count / 5` becomes `cart.count * 5`"],
    ["}"],
  ],
};

for (const [path, rows] of Object.entries(FILES)) {
  const read = (ending) => codeOf(path, rows.map(([line]) => line + ending).join(""), false);
  const all = new Set(rows.map((_, index) => index + 1));

  test.each(["\n", "\r\n"])(`${path}: the mutants of each line, with lines ending in %j`, async (ending) => {
    const code = await read(ending);
    const targets = targetsIn(code, all);
    const tried = (line) => targets.filter(({ lines }) => lines.includes(line)).map(({ mutants }) => mutants[0].how);
    expect(rows.map(([line], index) => [line, ...tried(index + 1)])).toEqual(rows);
    for (const mutant of targets.flatMap(({ mutants }) => mutants)) {
      const { root } = await codeOf(path, mutated(code.text, [mutant]), false);
      expect(findAll(root, isError), mutant.text).toEqual([]);
    }
  });

  test(`${path}: only changed lines are tried`, async () => {
    const line = rows.findLastIndex((row) => row.length === 2) + 1;
    expect(targetsIn(await read("\n"), new Set([1, line])).map(({ lines }) => lines)).toEqual([[line]]);
  });
}
