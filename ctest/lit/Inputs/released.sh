#!/usr/bin/env bash
# Copies files that a release stored to the working folder: released.sh RELEASE FILE...
set -euo pipefail
here=$PWD
cd "$(dirname "$0")/../../released/$1"
cp --parents "${@:2}" "$here"
