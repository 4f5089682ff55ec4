# From commands of the compiler (a folder and then a word on each line, and an empty line after each), writes the files
# `flags`, `standard`, `libraries` and `sources`. Of tests and examples, only the folders and libraries count.
BEGIN { RS = ""; FS = "\n"; root = ENVIRON["REBUT_ROOT"] "/"; own = ENVIRON["REBUT_OWN"] "/" }

function absolute(path) {
  path = path ~ /^\// ? path : $1 "/" path
  while (sub(/\/\.\//, "/", path) || sub(/\/[^\/.][^\/]*\/\.\.\//, "/", path)) {}
  return path
}
function quoted(word) { gsub(/[\\ "']/, "\\\\&", word); return word "\n" }
function is_aside(path) {
  path = tolower(index(path, root) == 1 ? substr(path, length(root) + 1) : path)
  return path ~ /(^|\/)(tests?|examples?|bench[a-z]*|fuzz[a-z]*)\/|(^|\/)(tests?([_-][^\/]*)?|[^\/]*[_-](unit)?tests?)\.[a-z]+$/
}
function is_new(word) { return !seen[word]++ }

{
  count = compiles = 0; output = ""; aside = 1
  for (n = 2; n <= NF; n++) {
    if ($n == "-c") compiles = 1
    else if ($n == "-o") output = absolute($(++n))
    else if ($n ~ /^[^-].*\.(c|cc|cpp|cxx|m|mm|S)$/) { found[++count] = absolute($n); aside = aside && is_aside(found[count]) }
  }
  for (n = 1; n <= count; n++) {
    if (is_aside(found[n]) || !is_new(found[n])) continue
    sources = sources found[n] "\n" (compiles && count == 1 ? output : "") "\n"
  }
  for (n = 2; n <= NF; n++) {
    word = $n
    if (word ~ /^-([IDLl]|isystem|iquote)$/) word = word $(++n)
    if (match(word, /^-(I|L|isystem|iquote)/)) {
      word = substr(word, 1, RLENGTH) absolute(substr(word, RLENGTH + 1))
      if (is_new(word)) { if (word ~ /^-L/) libraries = libraries quoted(word); else folders[aside] = folders[aside] quoted(word) }
    } else if (word ~ /^-D/) {
      name = word; sub(/=.*/, "", name)
      # A script checks with `assert`.
      if (name != "-DNDEBUG" && is_new(aside name)) definitions[aside] = definitions[aside] quoted(word)
    } else if (word ~ /^-std=(c|gnu)\+\+[12]/) {
      if (substr(word, length(word) - 1) > substr(standard, length(standard) - 1)) standard = word
    } else if (word ~ /^(-fsanitize=|-fopenmp$|--coverage$|-fprofile-arcs$|-m32$|-march=)/) {
      if (is_new(word)) { both = both quoted(word) }
    } else if (word ~ /^-l/ || word ~ /^\/.*\.(a|so[.0-9]*|dylib)$/) {
      if (is_new(word)) libraries = libraries quoted(word)
    }
  }
}

END {
  printf "%s", folders[0] folders[1] definitions[sources == ""] both >(own "flags")
  printf "%s", standard >(own "standard")
  printf "%s", libraries both >(own "libraries")
  printf "%s", sources >(own "sources")
}
