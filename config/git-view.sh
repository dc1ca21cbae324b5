# Stands in for git in a model's sandbox. OMS sets $real_git, $worktree and $view above.
# Only a command aimed at the worktree gets the view, so a test can still make and use repositories of its own.
aimed_at_worktree() (
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd -- "${2:-.}" 2>/dev/null || exit 1; shift ;;
      -c) shift ;;
      --git-dir* | init | clone) exit 1 ;;
      -*) ;;
      *) break ;;
    esac
    [ $# -eq 0 ] || shift
  done
  cd -P . || exit 1
  until [ -e .git ] || [ "$PWD" = / ]; do cd .. || exit 1; done
  [ "$PWD" = "$(cd -P "$worktree" && pwd)" ]
)

if [ -z "${GIT_DIR:-}" ] && aimed_at_worktree "$@"; then
  GIT_OPTIONAL_LOCKS=0 exec "$real_git" --git-dir="$view" --work-tree="$worktree" "$@"
fi
exec "$real_git" "$@"
