# shellcheck shell=sh
inspect "$1"
