# Prints key=value lines about one container, on its host. The first engine that has it wins.
# input container: its name or id
for name in docker podman; do
  engine=$(command -v "$name") || continue
  if about=$("$engine" container inspect -- "$container" 2>/dev/null); then
    echo "engine=$engine"
    printf 'about=%s\n' "$(printf %s "$about" | tr -d '\n')"
    "$engine" exec "$container" sh -c : >/dev/null 2>&1 || echo "no_shell=1"
    break
  elif running=$("$engine" ps --format '{{.Names}}' 2>&1); then
    printf '%s\n' "$running" | sed 's/^/running=/'
  else
    printf '%s\n' "$running" | sed 's/^/refusal=/'
  fi
done
