# Runs test commands so that each Node process in them loads preload.cjs.
# The arguments are pairs: a text, and a command that is left out if the log holds that text by then.
here=${0%/*}
if node=$(command -v node); then
  mkdir "$here/bin"
  ln -s "$node" "$here/node"
  cp "$here/node.sh" "$here/bin/node"
  chmod +x "$here/bin/node"
fi
: >>"$here/log"
export PATH="$here/bin:$PATH" NODE_OPTIONS="--require \"$here/preload.cjs\" $NODE_OPTIONS"

code=0
while [ $# -gt 0 ]; do
  { [ -n "$1" ] && grep -qF -- "$1" "$here/log"; } || /bin/sh -c "$2" || code=$?
  shift 2
done
for mark in "$here"/failed.*; do
  [ -e "$mark" ] && exit 1
done
exit $code
