#!/usr/bin/env bash
# Installs the official Python MCP SDK, and the linter of the tests' Python, beside the lab image,
# unless these versions are there already.
set -euo pipefail

requirements=$(dirname "$0")/requirements.txt
sdk=/var/cache/ssh-mcp-lab/sdk

cmp -s "$requirements" "$sdk/requirements.txt" && "$sdk/bin/python" -c '' && exit
if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3-venv
fi
python3 -m venv --clear "$sdk"
"$sdk/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
cp "$requirements" "$sdk/"
