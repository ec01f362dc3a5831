#!/usr/bin/env bash
# Builds dist/counsel-VERSION-TARGET.tar.gz and its checksum. Needs jq.
# On Linux the binary is static, which needs libc.a from glibc 2.34 or later.
# Usage: scripts/dist.sh [BINARY]    With BINARY, that is packed and nothing is built.
set -euo pipefail

binary=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
if [ -z "$binary" ]; then
  flags=()
  [ "$(uname)" != Linux ] || flags=(-C target-feature=+crt-static)
  cargo rustc --locked --release --package counsel --bin counsel -- ${flags[@]+"${flags[@]}"}
  binary=${CARGO_TARGET_DIR:-target}/release/counsel
fi

version=$("$binary" --version)
name=counsel-${version##* }-$(rustc --print host-tuple)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
root=$staging/$name
share=$root/share

mkdir -p dist "$root/bin" "$share"/{man/man1,doc/counsel} \
  "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
cp "$binary" "$root/bin/counsel"
"$binary" completion bash >"$share/bash-completion/completions/counsel"
"$binary" completion zsh >"$share/zsh/site-functions/_counsel"
"$binary" completion fish >"$share/fish/vendor_completions.d/counsel.fish"
"$binary" manual --out "$share/man/man1"
"$binary" debug schema >"$share/doc/counsel/config.schema.json"
scripts/notices.sh "$binary" >"$share/doc/counsel/THIRD-PARTY-NOTICES.md"
cp -R LICENSE README.md docs "$share/doc/counsel/"

tar -C "$staging" -czf "dist/$name.tar.gz" "$name"
cd dist
shasum -a 256 "$name.tar.gz" >"$name.tar.gz.sha256"
echo "dist/$name.tar.gz"
