# Turns the tables of kinds in docs/findings.md into a section of the man page.

BEGIN { FS = " *[|] *" }

# Markdown as plain text: a link leaves its words, and code loses its backticks.
function plain(text) {
  gsub(/\]\([^)]*\)/, "", text)
  gsub(/[[`]/, "", text)
  return roff(text)
}

/^## / { heading = substr($0, 4) }
!/^[|]/ { in_table = 0 }
$2 == "Kind" && $3 == "Severity" {
  print ".SS " roff(heading)
  in_table = 1
}
in_table && /^[|] `/ {
  print ".TP\n\\fB" plain($2) "\\fR (" plain($3) ")"
  print plain($4) ".\n.br\n" plain($5) "."
}
