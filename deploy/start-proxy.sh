#!/bin/sh
# Starts Caddy with the Caddyfile beside this script.
set -eu

# Caddy takes anything after the host as a path to match, even a lone slash, and refuses it for a store.
without_path() {
  printf '%s\n' "$1" | cut -d / -f 1-3
}

SITE_URL=$(without_path "$SITE_URL")
S3_ENDPOINT_URL=$(without_path "${S3_ENDPOINT_URL:-}")
export SITE_URL S3_ENDPOINT_URL

exec caddy run --config "$(dirname "$0")/Caddyfile"
