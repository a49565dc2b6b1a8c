#!/usr/bin/env bash
# Lints every Java file, and builds the Curator jar, which any warning fails.
# Java that needs a fetched class path is compiled as strictly by its test.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.java' | xargs -0 checkstyle -c curator/checkstyle.xml
mvn --batch-mode --quiet --file curator package
