# shellcheck shell=sh
# Makes the jobs folder $1 as the login, so that a first job under root does not take it over.
umask 077
mkdir -p "$1" && mark ready "$(id -u)"
