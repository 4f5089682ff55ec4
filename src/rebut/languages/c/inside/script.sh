# Compiles $script as the project compiles its own code, links it with the project's objects, and runs it.
. /run/rebut/c/build.sh
root="/run/rebut/project"
cannot() { echo "$1" >/run/rebut/scratch/not-run; exit 1; }
c=${CC:-cc} cxx=${CXX:-c++}
case $script in *.c) compiler=$c ;; *) compiler=$cxx ;; esac
command -v "${compiler%% *}" >/dev/null || cannot no-compiler

: >"$own/commands"
noted() { shift; printf '%s\n' "$folder" "$@" ""; }
case $system in
cmake)
  # The tests may need what the code does not.
  { configure "$@" || configure "$@" $without_tests; } && build_with_cmake ||
    { tail -n 40 "$log"; cannot not-built; }
  sed -nE 's/\\(.)/\1/g; s/^ *"directory": (".*"),$/folder=\1/p; s/^ *"command": "(.*)",$/noted \1/p' \
    "$build/compile_commands.json" >"$own/noted" 2>/dev/null
  . "$own/noted" >"$own/commands"
  { echo "$build"; find "$build" \( -name link.txt -o -name build.ninja \) -exec grep -hE ' -o |LINK_LIBRARIES' {} + |
    tr -s ' ' '\n' | grep -E '^(-[lL]|/.*\.(a|so[.0-9]*|dylib)$)' | grep -vF -e "$place" -e "$root/"; } >>"$own/commands"
  ;;
make)
  export REBUT_COMMANDS="$own/commands"
  make -k $parallel >"$log" 2>&1
  [ -s "$own/commands" ] || /bin/sh -c "$command" >"$log" 2>&1
  unset REBUT_COMMANDS
  ;;
esac
# With no build that says how, each source is compiled as it is.
if [ "$system" != cmake ] && ! grep -qE '\.(c|cc|cpp|cxx)$' "$own/commands"; then
  pwd >"$own/commands"
  find . -name '.?*' -prune -o -type f \( -name '*.c' -o -name '*.cc' -o -name '*.cpp' -o -name '*.cxx' \) -print |
    sort | head -n 200 >>"$own/commands"
fi
REBUT_ROOT=$root REBUT_OWN=$own awk -f /run/rebut/c/commands.awk "$own/commands"

compile() {
  file=$1
  shift
  case $file in *.c) set -- $c "$@" ;; *) set -- $cxx $(cat "$own/standard") "$@" ;; esac
  "$@" "@$own/flags" -I"$PWD" -I"$PWD/include" -I"$PWD/src" -I"$root" -w -c "$file"
}
number=0 linker=$compiler
while IFS= read -r source && IFS= read -r object; do
  if [ ! -e "$object" ]; then
    object=$own/$((number += 1)).o
    [ "$system" != cmake ] && compile "$source" -o "$object" 2>>"$own/uncompiled" || continue
  fi
  case $source in *.c) ;; *) linker=$cxx ;; esac
  printf '%s\0' "$object"
done <"$own/sources" >"$own/objects"

# From an archive the linker takes only what is needed, and the script's `main` comes first.
set -- "$own/script.o"
[ ! -s "$own/objects" ] || { xargs -0 ar qc "$own/project.a" <"$own/objects" && ranlib "$own/project.a"; }
[ ! -e "$own/project.a" ] || set -- "$@" "$own/project.a"
[ "$(uname)" != Linux ] || set -- -Wl,--allow-multiple-definition "$@"
compile "$script" -g -o "$own/script.o" || exit
nm "$own/script.o" | grep -qE ' T _?main$' || { echo "The script has no main function."; exit 1; }
$linker "$@" "@$own/libraries" -lm -pthread -o "$own/script" || { head -n 20 "$own/uncompiled" 2>/dev/null; exit 1; }
cd "$root" && exec "$own/script"
