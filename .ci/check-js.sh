#!/usr/bin/env bash
# Checks the console's types and lints it. The tools stay outside the checkout,
# where Go's would find their files.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(typescript@7.1.2 eslint@10.17.0 @eslint/js@10.0.1)
tools="$(go env GOCACHE)/../gozk/js-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)"
export NODE_PATH="$tools/node_modules"
[ -x "$NODE_PATH/.bin/eslint" ] ||
  npm install --prefix "$tools" --no-audit --no-fund --ignore-scripts --loglevel=error "${packages[@]}"

"$NODE_PATH/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2023 --module es2022 internal/admin/console/*.js
"$NODE_PATH/.bin/eslint" --config .ci/eslint.config.cjs --max-warnings 0 internal/admin/console
