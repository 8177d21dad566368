# Turns the --help of one `command` into a section of the man page.

function end_block() {
  if (block == "verbatim") print ".fi"
  block = ""
}

NR == 1 { print ".SH \"IBAUDIT " toupper(command) "\"" }
/^$/ { end_block(); next }
/^Usage: / { print ".PP\n.B " roff(substr($0, 8)); next }
/^[^ ].*:$/ {
  end_block()
  print ".SS " roff(substr($0, 1, length($0) - 1))
  block = "heading"
  is_examples = /^Example/
  next
}
/^[^ ]/ {
  if (block != "prose") { end_block(); print ".PP" }
  block = "prose"
  print roff($0)
  next
}
block == "heading" && !is_examples { block = "options" }
block != "options" {
  if (block != "verbatim") print ".nf"
  block = "verbatim"
  print roff($0)
  next
}
# A flag and its description, or a description alone if the flag filled the line before.
/^   / { sub(/^ +/, ""); print roff($0); next }
{
  flag = substr($0, 3)
  description = ""
  if (match(flag, /  +/)) {
    description = substr(flag, RSTART + RLENGTH)
    flag = substr(flag, 1, RSTART - 1)
  }
  print ".TP\n.B " roff(flag)
  if (description != "") print roff(description)
}
END { end_block() }
