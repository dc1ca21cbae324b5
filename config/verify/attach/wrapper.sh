# Stands in front of node, python and the programs that start Python's tests. It restores what the census needs, and starts the real program.
oms_program=${0##*/}

# The wrappers leave PATH, because a version manager's shim may search it too, and would come back here forever.
oms_rest=$PATH: oms_path=
while [ -n "$oms_rest" ]; do
  [ "${oms_rest%%:*}" -ef "${0%/*}" ] || oms_path=$oms_path${oms_rest%%:*}:
  oms_rest=${oms_rest#*:}
done
PATH=${oms_path%:}
[ -n "$OMS_REPORTS" ] || exec "$oms_program" "$@"

# Node would ignore the options in an --env-file once the variable is set, so they are read for it here.
case "$oms_program ${NODE_OPTIONS#"$OMS_NODE_OPTIONS"}: $*" in
  "node :"*" --env-file"*)
    NODE_OPTIONS=$(NODE_OPTIONS= OMS_ARGUMENTS=$(printf '%s\n' "$@") node "$OMS_ATTACH/../env-file.cjs") ;;
esac
case $NODE_OPTIONS in
  *"$OMS_NODE_OPTIONS"*) ;;
  *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$OMS_NODE_OPTIONS" ;;
esac

# A script that Node runs may yet give PYTHONPATH its default. Node's children come through these wrappers again.
case "$oms_program $OMS_DEFERRED" in node*PYTHONPATH*) exec node "$@" ;; esac
case $PYTHONPATH in
  "$OMS_PYTHONPATH"*) ;;
  *) export PYTHONPATH="$OMS_PYTHONPATH${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$oms_program" "$@"
