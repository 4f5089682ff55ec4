# Stands in for the compiler $real. Only what holds changed code is compiled in another way than the project says.
own=/run/rebut/scratch/c
[ -z "$REBUT_COMMANDS" ] || printf '%s\n' "$PWD" "$@" "" >>"$REBUT_COMMANDS"

links=1 has_objects= watched= counts=$REBUT_COUNTS
for word; do
  case $word in
  -E | -S | -M | -MM | -fsyntax-only | -ffreestanding | -nostdlib | -nostdinc) exec "$real" "$@" ;;
  -c) links= ;;
  -fsanitize=*thread*) counts= ;;
  *.o | *.a | *.so | -l* | @*) has_objects=1 ;;
  *.c | *.cc | *.cpp | *.cxx | *.m | *.mm) case $REBUT_WATCHED in all | */"${word##*/}"/*) watched=1 ;; esac ;;
  esac
done
[ -n "$links" ] && [ -n "$has_objects" ] && [ -e "$own/counted" ] && set -- "$@" -lgcov

if [ -n "$watched" ] && unit=$(mktemp -d "$own/units/XXXXXX"); then
  gcov=$(printf '%s\n' "${real##*/}" | sed -nE 's/(gcc|[gc]\+\+|cc)(-[0-9.]+)?$/gcov\2/p')
  command -v "$gcov" >/dev/null && "$real" --version | grep -q 'Free Software' || counts=
  printf '%s\n' "$PWD" "$@" >"$unit/files"
  if "$real" "$@" -H -include /run/rebut/c/mark.h "-DREBUT_MARK=\"$unit/files\"" 2>"$unit/said" \
    ${counts:+--coverage -fprofile-abs-path -fprofile-update=single -fno-early-inlining -dumpdir "$unit/"}; then
    [ -z "$counts" ] || { echo "$gcov" >"$unit/gcov" && : >"$own/counted"; }
    sed -n 's/^\.\.* //p' "$unit/said" >>"$unit/files"
    sed '/^\.\.* /d; /^Multiple include guards/,$d' "$unit/said" >&2
    exit 0
  fi
  rm -rf "$unit"
fi
[ -n "$links" ] || [ -z "$REBUT_CCACHE" ] || exec "$REBUT_CCACHE" "$real" "$@"
exec "$real" "$@"
