import { sha256 } from "../../src/platform/digest.ts";

/** Has a GitHub token's shape. Made at run time, so that this repository passes its own scan. */
export const dummyToken = (seed = "a") => `ghp_${sha256(seed).slice(0, 36)}`;
