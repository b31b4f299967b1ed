#!/bin/sh
# Usage: with-prefix.sh PREFIX COMMAND...
# Runs a command so that it finds the gboost installed under PREFIX.
GBOOST_PREFIX=$1
shift
export GBOOST_PREFIX
export PKG_CONFIG_PATH="$GBOOST_PREFIX/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
export LD_LIBRARY_PATH="$GBOOST_PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CMAKE_PREFIX_PATH="$GBOOST_PREFIX${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
exec "$@"
