# What tests and scripts share. It is read in the component's folder, with the variables of `Project.shell`.
own=/run/rebut/scratch/c log=/run/rebut/scratch/c/log
mkdir -p "$own/bin" "$own/units"
jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
# More would pass the cap on memory.
[ "$jobs" -le 4 ] || jobs=4

for name in "${CC%% *}" "${CXX%% *}" cc c++ gcc g++ clang clang++ $compilers; do
  file=$own/bin/${name##*/}
  [ ! -e "$file" ] && [ "${name##*/}" != ccache ] && real=$(command -v "$name") || continue
  printf '#!/bin/sh\nreal="%s"\n. /run/rebut/c/compiler.sh\n' "$real" >"$file"
done
chmod +x "$own"/bin/* 2>/dev/null
PATH=$own/bin:$PATH
case $CC in /*) CC=${CC#"$(dirname "${CC%% *}")"/} ;; esac
case $CXX in /*) CXX=${CXX#"$(dirname "${CXX%% *}")"/} ;; esac

# In its direct mode, ccache misses a new header that hides another.
export CCACHE_DIR=/run/rebut/cache/c/ccache CCACHE_NODIRECT=1 CCACHE_COMPILERCHECK='%compiler% -v' CCACHE_MAXSIZE=1G
export REBUT_CCACHE="$(command -v ccache)"

holds() { [ "$(cat "$1" 2>/dev/null)" = "$2" ]; }

# Takes CMake's options.
configure() {
  build=$place/.build state="$key $* $CFLAGS $CXXFLAGS $CPPFLAGS $LDFLAGS"
  holds "$place/.objects" "$objects_key $CC $CXX" || rm -rf "$place"
  mkdir -p "$build"
  echo "$objects_key $CC $CXX" >"$place/.objects"
  # CMake keeps old values of options, and what rules that are gone have made. It does know when an object is stale.
  holds "$place/.state" "$state" ||
    find "$build" ! -type d \( -size 0 -o ! -path '*/CMakeFiles/*.dir/*' ! -name '.ninja_*' \) -delete
  rm -f "$place/.state" "$place"/*
  # Tests often take the build folder to lie in the project.
  ln -s "$PWD/$directory"/* "$place" 2>/dev/null
  REBUT_WATCHED= cmake -S "./$directory" -B "$build" -G "$generator" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" >"$log" 2>&1
}

# The second try mends a race between rules, and prints the errors alone and in order.
build_targets() {
  [ "$generator" = Ninja ] && keep_going='-k 0' || keep_going=-k
  cmake --build "$build" -j "$jobs" "$@" -- $keep_going >"$log" 2>&1 ||
    cmake --build "$build" -j 1 "$@" -- $keep_going >"$log" 2>&1
}

# Also where only a folder below the top enables testing.
in_tests() (
  cd "$build" || exit
  [ -e CTestTestfile.cmake ] || for file in */CTestTestfile.cmake; do [ -e "$file" ] && cd "./${file%/*}" && break; done
  REBUT_WATCHED= "$@"
)

# Programs of tests that are no part of `all`. Once they are built, ctest would not miss them again.
list_left_out() {
  in_tests ctest -N 2>&1 | sed -n 's/_NOT_BUILT.*//; s,^Could not find executable \(.*/\)*,,p' | sort -u |
    while read -r name; do grep -qF "/$name.dir" "$build/CMakeFiles/TargetDirectories.txt" && echo "$name"; done
}

build_with_cmake() {
  build_targets && {
    [ -e "$build/left-out" ] || list_left_out >"$build/left-out"
    [ ! -s "$build/left-out" ] || build_targets --target $(cat "$build/left-out")
  }
  built=$?
  printf '%s\n' "$state" >"$place/.state"
  return $built
}
