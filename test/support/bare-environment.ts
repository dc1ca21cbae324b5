// Runs before each test file, so that no test passes or fails because of what the developer's shell exports.
import { REGISTRY_VARIABLES, TOOLCHAIN_VARIABLES } from "./variables.ts";

const RUNNER_VARIABLES = /^(VITEST\w*|TMPDIR|OMS_PATIENCE_SECONDS|OMS_GITLEAKS|OMS_SEEDS|NEW_GIT)$/;

for (const name of Object.keys(process.env)) {
  const isKept = TOOLCHAIN_VARIABLES.includes(name) || REGISTRY_VARIABLES.test(name) || RUNNER_VARIABLES.test(name);
  if (!isKept) delete process.env[name];
}
process.env.LANG = "C.UTF-8";
