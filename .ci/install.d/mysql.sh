#!/usr/bin/env bash
# Debian has only MariaDB, and only the tests behind the `mysql` build tag need MySQL proper.
set -euo pipefail
target="${SLUICE_TOOLS:-/opt/sluice-tools}/mysql"
[ -n "${SLUICE_MYSQL:-}" ] || exit 0
[ -e "$target/bin/mysqld" ] && exit 0
micromamba create -y -q -p "$target" -c conda-forge mysql-server mysql-client
