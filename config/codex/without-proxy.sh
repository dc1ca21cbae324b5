# This runs before each of Codex's commands, when no host is allowed. Codex ends a command that asks its proxy for a
# forbidden host, and drops the output, even for npm's check for updates. So no command is told of the proxy.
unset BASH_ENV ZDOTDIR $(env | sed -nE 's,^(\w*proxy\w*)=\w+://127\.0\.0\.1:.*,\1,Ip')
