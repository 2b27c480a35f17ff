# shellcheck shell=sh disable=SC2154 # sources.sh sets the variables.
take() {
  mark lines
  case $format in
  plain) tail -n "$last" "$log" ;;
  gzip) { pour || mark failed; } | tail -n "$last" ;;
  *) pour ;;
  esac || mark failed
}

take_all "$@"
