#!/usr/bin/env bash
# Installs the checkers from npm and PowerShell from conda-forge beside the lab image, unless these
# versions are there already. Without micromamba it leaves PowerShell out.
set -euo pipefail

cache=/var/cache/ssh-mcp-lab
checkers=(eslint@9.39.1 @eslint/js@9.39.1 typescript@5.9.3 @anthropic-ai/mcpb@2.1.2)
powershell=powershell=7.6.6

if ! grep -qsxF "${checkers[*]}" "$cache/checkers/installed"; then
  npm install --silent --no-audit --no-fund --prefix "$cache/checkers" "${checkers[@]}"
  echo "${checkers[*]}" >"$cache/checkers/installed"
fi
if command -v micromamba >/dev/null && ! grep -qsxF "$powershell" "$cache/pwsh/installed"; then
  micromamba create --quiet --yes --prefix "$cache/pwsh" --channel conda-forge "$powershell" icu >/dev/null
  echo "$powershell" >"$cache/pwsh/installed"
fi
