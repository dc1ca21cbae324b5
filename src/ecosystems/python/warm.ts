import type { WarmRules } from "../warm.ts";
import { instrument } from "./instrument.ts";

export const warm: WarmRules = {
  instrument,
  // Any command may start pytest. The census's sitecustomize is in each Python process, and loads the rest.
  start: () => ({ env: { OMS_PYTHON_SWITCH: "1" } }),
};
