/**
 * Variables that make Git leave out the operator's settings and the system's. A hook or a filter in those could run a
 * worker's file outside any sandbox, as when a provider's CLI starts Git in its worktree.
 */
export const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
