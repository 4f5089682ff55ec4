#!/bin/sh
# Stands in for `node` in test scripts, many of which set NODE_OPTIONS anew.
here=${0%/bin/node}
[ -n "$REBUT_RUNNER" ] || [ -z "$REBUT_ROOT" ] && exec "$here/node" "$@"
case $NODE_OPTIONS in
  *"$here/preload.cjs"*) ;;
  *) export NODE_OPTIONS="--require \"$here/preload.cjs\" $NODE_OPTIONS" ;;
esac

case " $* " in
  *[/\ ]c8[/.\ ]* | *[/\ ]nyc[/.\ ]*)
    # A part of the tests cannot meet a threshold for coverage.
    [ -n "$REBUT_NARROWED" ] || exec "$here/node" "$@"
    mark=$here/log ;;
  *" --test "* | */vitest* | */jest* | */mocha* | */ava[/\ ]*)
    # Failed tests must not keep the rest of a chain from running. run.sh fails for them at its end.
    mark=$here/failed.$$
    export REBUT_FAILED="$mark" ;;
  *) exec "$here/node" "$@" ;;
esac
"$here/node" "$@"
code=$?
[ -s "$mark" ] && exit 0
exit $code
