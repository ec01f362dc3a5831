#!/usr/bin/env bash
# Prints the licences of everything that is compiled into counsel, as Markdown. Needs jq.
# Usage: scripts/notices.sh BINARY
set -euo pipefail

binary=$(realpath "${1:?usage: scripts/notices.sh BINARY}")
cd "$(dirname "$0")/.."

# Name, version, licence, authors and source folder of each crate that the binary links.
crates() {
  local linked
  linked=$(cargo tree --locked --package counsel --edges normal,no-proc-macro --prefix none --format '{p}')
  cargo metadata --locked --format-version 1 --filter-platform "$(rustc --print host-tuple)" |
    jq -r --arg linked "$linked" '
      ($linked | split("\n") | map(split(" ")[:2] | join(" "))) as $linked
      | .packages[]
      | select(.source != null and ("\(.name) v\(.version)" | IN($linked[])))
      | [.name, .version, .license // "see below", (.authors | join(", ") | select(. != "")) // "its authors",
         (.manifest_path | rtrimstr("/Cargo.toml"))]
      | @tsv'
}

printf '# Third-party notices\n\ncounsel contains the following software. SQLite is in the public domain.\n'
crates | while IFS=$'\t' read -r name version licence authors folder; do
  printf '\n## %s %s\n\nBy %s. Licence: %s\n' "$name" "$version" "$authors" "$licence"
  # A crate that bundles C code keeps that code's licence in a subfolder.
  find "$folder" -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'copyright*' -o -iname 'notice*' \) \
    ! -name '*.rs' | sort | while read -r file; do
    printf '\n### %s\n\n' "${file#"$folder"/}"
    sed 's/^/    /' "$file"
  done
done

if [ "$(uname)" = Linux ]; then
  printf '\n## %s\n\n' "$(getconf GNU_LIBC_VERSION)"
  printf '%s\n' 'By the Free Software Foundation. Licence: LGPL-2.1-or-later' '' \
    'Its source and licence are at <https://www.gnu.org/software/libc/>. To link counsel with another build of it, run' \
    "scripts/dist.sh in counsel's source on a system that has that build."
fi

printf '\n## The model catalogue\n\n'
sed 's/^/    /' crates/provider/data/catalogue.LICENSE

printf '\n'
"$binary" debug notices
