# Escapes text for the man page, so that no line is a request and a flag can be pasted.
function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return "\\&" text
}
