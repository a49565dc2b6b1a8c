#!/usr/bin/env bash
# Builds the release archives and their checksums.
# Usage: deploy/release.sh [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
version=$(git describe --tags --always --dirty)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for target in "$@"; do
  name="gozk-$version-${target/\//-}"
  mkdir -p "$stage/$name"/{bin,conf,deploy}
  CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} \
    go build -buildvcs=true -trimpath -ldflags=-s -o "$stage/$name/bin/gozk" ./cmd/gozk
  cp bin/zkServer.sh "$stage/$name/bin"
  cp deploy/zoo_sample.cfg "$stage/$name/conf"
  cp -R deploy/systemd "$stage/$name/deploy"
  cp -R LICENSE README.md docs "$stage/$name"
  tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$stage/$name.tar.gz" "$name"
done

# Nothing reaches dist unless every target built.
(cd "$stage" && shasum -a 256 -- *.tar.gz >"gozk-$version.sha256")
mkdir -p dist
mv "$stage"/*.tar.gz "$stage"/*.sha256 dist
ls dist/"gozk-$version"[-.]*
