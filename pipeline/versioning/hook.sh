#!/bin/sh
# gazecap writes this file. It runs your own hook of this name, and checks commits and pushes for recordings.
name=$(basename "$0")
folder=$(git config --type=path gazecap.yourHooks ||
  git config --global --includes --type=path core.hooksPath ||
  git config --system --includes --type=path core.hooksPath ||
  echo "$(git rev-parse --git-common-dir)/hooks")
yours=$folder/$name

guard() {
  python=$(git config gazecap.python)
  if [ -x "$python" ]; then
    "$python" -P -m pipeline.commands.cli guard "$@"
  elif command -v gazecap >/dev/null; then
    gazecap guard "$@"
  else
    echo "gazecap is not installed here, so nothing can check for recordings. Install it, or give Git --no-verify." >&2
    return 1
  fi
}

case $name in
  pre-commit | pre-merge-commit)
    # Yours is first, since it may stage more files.
    if [ -x "$yours" ]; then "$yours" "$@" || exit; fi
    guard commit
    ;;
  pre-push)
    # Ours is first, since yours may upload. Both get the list of branches, whose line ends the dot keeps.
    pushed=$(cat; echo .)
    printf '%s' "${pushed%.}" | guard push --remote="$1" || exit
    if [ -x "$yours" ]; then printf '%s' "${pushed%.}" | "$yours" "$@"; fi
    ;;
  *)
    if [ -x "$yours" ]; then exec "$yours" "$@"; fi
    ;;
esac
