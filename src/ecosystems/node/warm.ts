// config/verify/warm/attach.cjs takes over whichever Node process of a check turns out to be a test runner.
import { packagePath } from "../../platform/package.ts";
import type { WarmRules } from "../warm.ts";
import { confinementIn } from "./confinement.ts";
import { instrument } from "./instrument.ts";

export const warm: WarmRules = {
  instrument,
  confinementIn,
  start: ({ append }) => ({
    env: {
      NODE_OPTIONS: append("NODE_OPTIONS", `--require ${JSON.stringify(packagePath("config/verify/warm/switch.cjs"))}`),
    },
  }),
};
