# awk -f plant.awk WRONG_ANSWERS SOLUTION: prints the solution with all its wrong answers planted in it, so that they take
# one compilation. The environment variable WRONG_ANSWER chooses one at run time, by the line on which it begins.
#
# A wrong answer is a paragraph of these lines:
#   exercise N ...   the exercise whose check must reject it, and what the mistake is
#   in TEXT          the function: its body begins at the next "{"
#   right TEXT       a piece of that body, and
#   wrong TEXT       what takes its place. With no `right` before it, it is the whole body, and may go on over several lines
#   says TEXT        what the reader must be told

function stop(message) {
  print "wrong answer at line " id ": " message >"/dev/stderr"
  exit 1
}

# Sets `first` and `last` to the places of the braces around the function's body.
function find_body(signature,    depth, letter) {
  first = index(source, signature) + length(signature)
  last = first += index(substr(source, first), "{") - 1
  for (depth = 1; depth > 0 && last < length(source);) {
    letter = substr(source, ++last, 1)
    depth += (letter == "{") - (letter == "}")
  }
}

NR == FNR { lines[count = FNR] = $0; next }
{ source = source $0 "\n" }

END {
  for (n = 1; n <= count; n++) {
    key = text = lines[n]
    sub(/ .*/, "", key)
    sub(/^[a-z]+ */, "", text)
    if (key == "exercise") { id = n; signature = right = "" }
    if (key == "in" && index(source, text)) {
      find_body(signature = text)
      body = substr(source, first + 1, last - first - 1)
      whole = 0
    }
    if (signature == "") continue
    if (key == "right") right = text
    if (key == "wrong" && right == "") body = (whole++ ? body : "") text "\n"
    if (key == "wrong" && right != "") {
      if (!(at = index(body, right))) stop("the function has no " right)
      body = substr(body, 1, at - 1) text substr(body, at + length(right))
    }
    if (key == "says") branches[signature] = branches[signature] "if (wrong_answer() == " id ") {" body "} else "
  }
  for (signature in branches) {
    find_body(signature)
    source = substr(source, 1, first) "\n// NOLINTBEGIN\n" branches[signature] "\n// NOLINTEND\n" \
      substr(source, first, last - first + 1) substr(source, last)
  }
  print "#include <cstdlib>\n#include <string>\n#ifndef WRONG_ANSWERS\n#define WRONG_ANSWERS"
  print "inline int wrong_answer() {"
  print "  static const int chosen = std::getenv(\"WRONG_ANSWER\") ? std::stoi(std::getenv(\"WRONG_ANSWER\")) : 0;"
  print "  return chosen;\n}\n#endif"
  printf "%s", source
}
