/** What a package manager needs in order to reach its registry. */
export const REGISTRY_VARIABLES =
  /^(npm_config_(registry|cafile|nodedir)|(https?|no|all)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|PIP_\w+|UV_\w+|COREPACK_\w+|GOPROXY)$/i;
