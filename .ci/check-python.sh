#!/usr/bin/env bash
# Checks the format and types of all Python, and lints it. The tools and their
# caches stay outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(ruff==0.17.8 mypy==2.5.0 pytest==9.2.0)
tools="$(go env GOCACHE)/../gozk/python-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)"
[ -x "$tools/bin/mypy" ] || {
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
}

mapfile -t files < <(git ls-files '*.py')
"$tools/bin/ruff" format --no-cache --diff "${files[@]}"
"$tools/bin/ruff" check --no-cache --select E,F,W,I,B,UP,SIM,RUF "${files[@]}"

# One at a time, since each is a script of its own and names may repeat.
for file in "${files[@]}"; do
  flags=(--strict --disable-error-code import-not-found --disable-error-code import-untyped)
  [[ $file != */test_*.py ]] || flags+=(--allow-untyped-defs --allow-untyped-calls)
  "$tools/bin/mypy" --cache-dir "$tools/cache" --no-error-summary "${flags[@]}" "$file"
done
