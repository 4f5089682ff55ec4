# Builds and runs the tests. $watched names the sources that hold changed code, and $changed the changed files.
. /run/rebut/c/build.sh

with_cmake() {
  configure "$@" && build_with_cmake || return
  # What ran during the build was no test.
  chmod -x "$own"/units/*/files 2>/dev/null
  rm -f "$own"/units/*/*.gcda
  in_tests ctest --output-junit "$own/junit" --output-on-failure ${only:+-R "$only"} \
    --test-output-size-passed 300000 --test-output-size-failed 300000 >"$log" 2>&1
}

with_make() {
  /bin/sh -c "$command" >"$log" 2>&1
  tested=$?
  # The tests need not compile all that has changed.
  if [ -n "$builds_rest" ] && { [ "$builds_rest" = always ] || is_any_left; }; then
    REBUT_WATCHED= make -k >"$own/rest" 2>&1 || ! grep -E ': (fatal )?error: |undefined reference' "$own/rest" >>"$log" ||
      tested=2
  fi
  return $tested
}

is_any_left() {
  while IFS= read -r path; do
    cat "$own"/units/*/files 2>/dev/null | sed 's,.*/,,' | grep -qxF -- "${path##*/}" || return 0
  done <"$own/changed"
  return 1
}

renew() { while IFS= read -r path; do touch -c "/run/rebut/project/$path"; done <"$own/changed"; }

# For each unit: whether a program ran with it, the changed files in it, and whether each of their lines ran.
report() {
  export REBUT_CHANGED="$changed"
  is_changed='function is_changed(path) { sub(/.*\//, "", path); return index(ENVIRON["REBUT_CHANGED"], "/" path "/") }'
  for unit in "$own"/units/*; do
    [ -e "$unit/files" ] || continue
    [ -x "$unit/files" ] && echo "unit ran" || echo "unit idle"
    awk "$is_changed"' NR == 1 { folder = $0 "/" } is_changed($0) { print "file " (/^\// ? "" : folder) $0 }' "$unit/files"
    set -- "$unit"/*.gcda
    [ -e "$1" ] && "$(cat "$unit/gcov")" -t -r -s "/run/rebut/project" "$@" 2>/dev/null | awk -F: "$is_changed"'
      $2 + 0 == 0 && $3 == "Source" { sub(/^[^S]*Source:/, ""); print "source " $0; wanted = is_changed($0); next }
      wanted && $1 ~ /^ *([0-9]+\*?|#+|=+)$/ { print ($1 ~ /[1-9]/ ? "ran " : "missed ") $2 + 0 }'
  done
}

export REBUT_WATCHED="$watched" REBUT_COUNTS=1
[ -z "$watched" ] || renew
"with_$system" "$@"
code=$?
# As when the project links without the compiler, or counts every allocation.
if [ $code != 0 ] && [ -n "$watched" ] && grep -qE '__gcov_|libgcov|rebut_mark' "$log"; then
  REBUT_COUNTS=
  ! grep -q rebut_mark "$log" || REBUT_WATCHED=
  rm -f "$own/counted" "$own/junit"
  renew
  cat "$own"/units/*/files | sed -n '/^-o$/{n;s,.*/,,;p;}' | while IFS= read -r name; do
    find . "${build:-.}" -type f -name "$name" -newer /run/rebut/c/test.sh -delete
  done
  rm -rf "$own"/units/*
  "with_$system" "$@"
  code=$?
fi
[ -z "$watched" ] || report >"$own/reached"
cat "$log"
exit $code
