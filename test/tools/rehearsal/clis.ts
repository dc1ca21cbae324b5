// Shims that run the real CLIs with no route but loopback, and the dummy logins that they find in HOME.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../../src/platform/package.ts";
import { shellWord } from "../../../src/platform/text.ts";
import { BRIDGE_PORT, codexTokens } from "./openai.ts";

const origin = `http://127.0.0.1:${BRIDGE_PORT}`;

const DAY_MS = 86_400_000;

function pinned(path) {
  const file = packagePath("fixtures/clis/node_modules", path);
  if (!existsSync(file)) throw new Error(`${file} is missing. Run: bash .ci/setup`);
  return shellWord(file);
}

/**
 * Enters a network namespace of its own, whose loopback leads to the scripted endpoint and nowhere else. For a user who
 * is not root, bubblewrap makes it: where AppArmor limits user namespaces, doctor's fix allows that program alone.
 */
const shim = (socketPath, command) => `#!/bin/sh
if [ "$1" != --inside-namespace ]; then
  [ "$(id -u)" = 0 ] && exec unshare --net "$0" --inside-namespace "$@"
  holder=$(mktemp)
  bwrap --unshare-user --unshare-net --die-with-parent --dev-bind / / sh -c 'echo $$ >"$0"; exec sleep infinity' "$holder" </dev/null >/dev/null 2>"$holder.log" &
  until read -r pid <"$holder"; do kill -0 $! 2>/dev/null || { cat "$holder.log" >&2; exit 1; }; done
  rm "$holder" "$holder.log"
  exec nsenter --target "$pid" --user --net --preserve-credentials "$0" --inside-namespace "$@"
fi
shift
[ "$(id -u)" != 0 ] || PATH="$PATH:/usr/sbin:/sbin" ip link set lo up || exit 1
setpriv --pdeathsig KILL socat TCP-LISTEN:${BRIDGE_PORT},bind=127.0.0.1,fork ${shellWord(`UNIX-CONNECT:${socketPath}`)} </dev/null >/dev/null 2>&1 &
until grep -q ':${BRIDGE_PORT.toString(16).toUpperCase()} ' /proc/net/tcp; do kill -0 $! || exit 1; done
exec setpriv --inh-caps=-all --ambient-caps=-all env -u HTTP_PROXY -u HTTPS_PROXY -u ALL_PROXY -u http_proxy -u https_proxy -u all_proxy ${command} "$@"
`;

/** Writes `claude` and `codex` into `folder`, which then goes first on PATH. `offline` runs any other command so. */
export function writeShims(folder, socketPath) {
  const claude = [
    `ANTHROPIC_BASE_URL=${origin}/anthropic`,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
    // The CLI's own ten retries take three minutes, which would only slow the tests of ours.
    "CLAUDE_CODE_MAX_RETRIES=0",
    // A reply through the relay may take as long as its player thinks.
    ...["API_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS"].map((name) => `${name}=${DAY_MS}`),
    "CLAUDE_ENABLE_STREAM_WATCHDOG=0",
    // So that a test can give the account the feature flags that a real one has.
    "CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF=1",
    pinned(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  ];
  const provider = `name="scripted",base_url="${origin}/openai/v1",wire_api="responses",requires_openai_auth=true,request_max_retries=0,stream_max_retries=0,stream_idle_timeout_ms=${DAY_MS}`;
  const overrides = [
    'model_provider="scripted"',
    `model_providers.scripted={${provider}}`,
    `chatgpt_base_url="${origin}/openai/backend-api"`,
  ];
  const codex = [
    `CODEX_REFRESH_TOKEN_URL_OVERRIDE=${origin}/openai/oauth/token`,
    shellWord(process.execPath),
    pinned("@openai/codex/bin/codex.js"),
    ...overrides.map((value) => `-c ${shellWord(value)}`),
  ];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "claude"), shim(socketPath, claude.join(" ")), { mode: 0o755 });
  writeFileSync(join(folder, "offline"), shim(socketPath, ""), { mode: 0o755 });
  writeFileSync(join(folder, "codex"), shim(socketPath, codex.join(" ")), { mode: 0o755 });
}

function writeJson(home, path, value) {
  mkdirSync(join(home, path, ".."), { recursive: true });
  writeFileSync(join(home, path), JSON.stringify(value), { mode: 0o600 });
}

/** Made-up subscription logins, and Claude's trust in each of `trusted`. */
export function writeLogins(home, trusted) {
  const expiresAt = Date.now() + 365 * DAY_MS;
  writeTrust(home, trusted);
  writeJson(home, ".claude/.credentials.json", {
    claudeAiOauth: {
      accessToken: "dummy-claude-login",
      refreshToken: "dummy-claude-refresh",
      expiresAt,
      scopes: ["user:inference", "user:profile"],
      subscriptionType: "max",
    },
  });
  writeCodexLogin(home, expiresAt);
}

export function writeTrust(home, trusted, more = {}) {
  const projects = Object.fromEntries(trusted.map((path) => [path, { hasTrustDialogAccepted: true }]));
  writeJson(home, ".claude.json", { hasCompletedOnboarding: true, projects, ...more });
}

export function writeCodexLogin(home, expiresAt) {
  writeJson(home, ".codex/auth.json", {
    auth_mode: "chatgpt",
    OPENAI_API_KEY: null,
    tokens: { ...codexTokens(expiresAt, "dummy-codex-refresh"), account_id: "acct" },
    last_refresh: new Date().toISOString(),
  });
}
