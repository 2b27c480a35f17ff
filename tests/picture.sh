#!/bin/sh
# Redraws docs/window.svg, the README's picture of the window.
exec "$(dirname "$0")/run.sh" --test e2e picture -- --ignored
