# Sourced before each check. The census reaches a runner through NODE_OPTIONS, PYTHONPATH and PYTEST_ADDOPTS, which a
# project's scripts often replace. These two hooks put it back, however the variable was set.

# A program that is found through PATH starts behind a wrapper. One that is not installed must stay missing.
mkdir "$OMS_BIN"
for oms_name in node python python3 pytest coverage tox nox; do
  if command -v "$oms_name" >/dev/null; then
    printf '#!%s\n. "%s/wrapper.sh"\n' "${BASH:-/bin/sh}" "$OMS_ATTACH" >"$OMS_BIN/$oms_name"
  fi
done
chmod -R +x "$OMS_BIN"
PATH=$OMS_BIN:$PATH

# A virtual environment's Python is often started by its path, as `uv run` does. It reads .pth files as it starts.
for oms_name in .venv venv; do
  for oms_site in "$oms_name"/lib/python*/site-packages; do
    if [ -w "$oms_site" ] && [ ! -L "$oms_name" ]; then
      echo 'import os, sys; "OMS_PYTHONPATH" in os.environ and sys.path.insert(0, os.environ["OMS_PYTHONPATH"])' \
        >"$oms_site/oms.pth"
    fi
  done
done

# The census names a test's file from this folder, and a warm runner must name it the same.
export OMS_CHECK_FOLDER="$PWD"
