import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { collectImages } from "../../src/verify/command-images.ts";
import { png, RED } from "../support/images.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

test("only real images within the limits come back, and no link is followed", () => {
  const root = tempFolder();
  const many = Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((number) => [`images/z${number}.png`, png(RED)]));
  const big = Buffer.concat([png(RED), Buffer.alloc(4e6)]);
  writeFiles(root, { ...many, "private.png": png(RED), "images/big.png": big, "images/text.png": "text" });
  symlinkSync(join(root, "private.png"), join(root, "images/link.png"));
  symlinkSync(root, join(root, "linked"));

  const { images, refusals } = collectImages(join(root, "images"));
  expect(images.map(({ name }) => name).join(" ")).toBe("z1.png z2.png z3.png z4.png z5.png z6.png");
  expect(refusals.join(" ")).toMatch(/big.png.*larger.*link.png.*not an ordinary.*text.png.*no PNG.*z7.png.*at most 6/);
  expect(collectImages(join(root, "linked")).images).toEqual([]);
});
