// Which step gets which part of what `decideAccess` allowed. Every sandbox is built from this.
import { packagePath } from "../../platform/package.ts";
import type { Access } from "./access.ts";

/** Set-up has the network, and so could send away whatever it gets. A role is a model's own shell. */
export type Step = "setup" | "check" | "role";

/** The repository's own tree, the system's folders and the registry settings of set-up come on top of these. */
export interface Crossing {
  env: Record<string, string>;
  /** The operator's own variables. They outrank those that OMS sets. */
  grantedEnv: Record<string, string>;
  readPaths: string[];
  /** Files for the sandbox's HOME, by name. */
  homeFiles: Record<string, string>;
  ports: number[];
}

export function crossingFor(
  step: Step,
  { tools, supplies }: Pick<Access, "tools"> & Partial<Pick<Access, "supplies">>,
): Crossing {
  const gitSettings = packagePath("config/verify/gitconfig");
  const granted = step === "check" ? supplies : undefined;
  return {
    env: { ...tools.env, GIT_CONFIG_SYSTEM: gitSettings },
    grantedEnv: granted?.env ?? {},
    readPaths: [
      ...tools.readPaths,
      step === "role" ? gitSettings : packagePath("config/verify"),
      ...(granted?.home.map(({ source }) => source) ?? []),
    ],
    homeFiles: tools.homeFiles,
    ports: step === "role" ? [] : (supplies?.ports ?? []),
  };
}
