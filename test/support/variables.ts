// The only variables that tests take from whoever runs them.
import known from "../../config/verify/toolchains.json" with { type: "json" };

/** What a package manager needs in order to reach its registry. */
export const REGISTRY_VARIABLES =
  /^(npm_config_(registry|cafile|nodedir)|(https?|no|all)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|PIP_\w+|UV_\w+|COREPACK_\w+|GOPROXY)$/i;

/** Where the toolchains are. Settings that change how one behaves are left out, since they can hide a fault. */
export const TOOLCHAIN_VARIABLES = ["HOME", "PATH", "CARGO_HOME", "RUSTUP_HOME", ...known.folderVariables];
