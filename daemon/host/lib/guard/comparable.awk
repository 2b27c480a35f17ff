# Gives each rule of a table its chain and its place there. Sorted, two listings are then equal if they
# mean the same, in whatever order they have their chains and elements.
/ # volatile$/ { next }
/^(add element |:|table |[}])/ { print; next }
/^-A / { chain = $2 }
/^\t[^\t}]/ { chain = $0 }
{ print chain, ++rules[chain], $0 }
