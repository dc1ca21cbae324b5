# Stands in front of node, python and pytest. It restores what the census needs, and starts the real program.
if [ -n "$OMS_REPORTS" ]; then
  case $NODE_OPTIONS in
    *"$OMS_NODE_OPTIONS"*) ;;
    *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$OMS_NODE_OPTIONS" ;;
  esac
  case $PYTHONPATH in
    "$OMS_PYTHONPATH"*) ;;
    *) export PYTHONPATH="$OMS_PYTHONPATH${PYTHONPATH:+:$PYTHONPATH}" ;;
  esac
fi

# The wrappers leave PATH, because a version manager's shim may search it too, and would come back here forever.
oms_rest=$PATH: oms_path=
while [ -n "$oms_rest" ]; do
  [ "${oms_rest%%:*}" -ef "${0%/*}" ] || oms_path=$oms_path${oms_rest%%:*}:
  oms_rest=${oms_rest#*:}
done
PATH=${oms_path%:}
exec "${0##*/}" "$@"
