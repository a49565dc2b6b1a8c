#!/usr/bin/env bash
# Checks the types of all JavaScript and lints it. The tools stay outside the
# checkout, where Go's would find their files.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(typescript@7.1.2 eslint@10.17.0 @eslint/js@10.0.1 @types/node@20.19.43 @types/node-zookeeper-client@1.1.0)
tools="$(go env GOCACHE)/../gozk/js-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)"
export NODE_PATH="$tools/node_modules"
[ -x "$NODE_PATH/.bin/eslint" ] ||
  npm install --prefix "$tools" --no-audit --no-fund --ignore-scripts --loglevel=error "${packages[@]}"

mapfile -t files < <(git ls-files '*.js' '*.mjs' '*.cjs')
"$NODE_PATH/.bin/eslint" --config .ci/eslint.config.cjs --max-warnings 0 "${files[@]}"

browser=() node=() tests=()
for file in "${files[@]}"; do
  case $file in
  internal/admin/console/*) browser+=("$file") ;;
  *.test.* | */testdata/*) tests+=("$file") ;;
  *) node+=("$file") ;;
  esac
done

# tsc looks for a package's types above the file that imports it.
copy=$(mktemp -d "$tools/copy-XXXXXX")
trap 'rm -rf "$copy"' EXIT
cp --parents "${files[@]}" "$copy"
cd "$copy"
tsc() { "$NODE_PATH/.bin/tsc" --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2023 "$@"; }
for_node=(--module node16 --lib es2023 --types node)
tsc --module es2022 "${browser[@]}"
tsc "${for_node[@]}" "${node[@]}"
tsc "${for_node[@]}" --noImplicitAny false "${tests[@]}"
