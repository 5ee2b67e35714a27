#!/usr/bin/env bash
# chdb is a current ClickHouse (26.7) as a library for Node, from ClickHouse's makers.
# Debian's ClickHouse is from 2018. This takes 550 MB.
set -euo pipefail
target="${SLUICE_TOOLS:-/opt/sluice-tools}/chdb"
# chdb pins the engine for each platform itself. The rest are its other dependencies.
packages=(chdb@3.4.0 @clickhouse/client-common@1.23.0 node-addon-api@6.1.0 node-gyp-build@4.8.4)

if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
  DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends nodejs npm
fi
[ "$(cat "$target/installed" 2>/dev/null)" = "${packages[*]}" ] && exit 0

mkdir -p "$target"
cd "$target"
npm install --prefix . --save-exact --no-package-lock --ignore-scripts --no-audit --no-fund "${packages[@]}"
# The engine is an optional dependency, so npm reports success even without it.
node -e 'require("chdb").query("SELECT 1")'
echo "${packages[*]}" >installed
