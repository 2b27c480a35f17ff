# Prints a record for each entry of a listing, as the side $side. With $with_sums true, every entry
# gets its sum, and otherwise only links do.

function describe(    count, number, names, states) {
  count = 0
  while (count < 5000 && read_record("input", "")) {
    if (!is_stat()) continue
    names[++count] = path
    states[count] = head
    if (ENVIRON["with_sums"] == "true" || kind_of(head) == "a") want_sum(path, head)
    want_extras(names[count], states[count])
  }
  run_queues()
  for (number = 1; number <= count; number++) {
    print_entry(ENVIRON["side"], states[number], sums[names[number]], extras_of(names[number]), names[number], "")
  }
  return count
}

BEGIN {
  while (describe() > 0) split("", sums)
}
