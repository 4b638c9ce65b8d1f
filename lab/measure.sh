#!/bin/sh
# Measures one table on this machine. README.md describes each.
set -eu
caller=$PWD
cd "$(dirname "$0")"

# Thread i keeps one CPU whatever the size of the team, and cores fill before their SMT siblings.
export KMP_AFFINITY=granularity=fine,scatter

machine() {
  echo key,value
  LC_ALL=C lscpu | sed -nE 's/^ *(Architecture|Model name|CPU family|Model|CPU\(s\)|Thread.*|Core.*|Socket.*|Hypervisor vendor|L[123].*cache|L[123][di]?|NUMA node\(s\)): +(.*)/\1,"\2"/p'
  echo "Linux,$(uname -r)"
  echo "C library,$(getconf GNU_LIBC_VERSION)"
  echo "Transparent huge pages,$(sed -E 's/.*\[(.*)\].*/\1/' /sys/kernel/mm/transparent_hugepage/enabled)"
  if command -v nvidia-smi > /dev/null; then
    for key in name driver_version memory.total pcie.link.gen.max pcie.link.width.max; do
      echo "GPU $key,$(nvidia-smi --id=0 --query-gpu=$key --format=csv,noheader)"
    done
  fi
}

# Adds the kernels of a split, or those of them that are named, to the table in a folder.
openmp() {
  split=$1 folder=$2
  shift 2
  make -s openmp
  kernels=$(build/openmp-list | sed -n "s/,.*,$split\$//p")
  for kernel in "$@"; do
    echo "$kernels" | grep -qxF -- "$kernel" || { echo "no $split kernel is named $kernel" >&2; exit 2; }
  done
  status=0
  for kernel in ${*:-$kernels}; do
    source=openmp/kernels/$kernel.c
    [ -f "$source" ] || source=build/generated/$kernel.c
    AUSPEX_REASSOCIATE=1 "${AUSPEX:-../target/release/auspex}" sweep -o "$folder" --name "$kernel" \
      --input "$kernel ${LIMIT_MS:-3}" ${REPEATS:+--repeats "$REPEATS"} -- -O2 -fopenmp "$source" \
      build/objects/driver.o build/objects/catalog.o build/objects/patterns.o \
      build/objects/problem.o build/objects/timing.o -rdynamic -lm ||
      { echo "$kernel failed" >&2; status=1; }
  done
  return $status
}

usage() {
  echo "usage: $0 machine | openmp train|held-out DIR [KERNEL...]" >&2
  exit 2
}

table=${1:-}
[ $# -eq 0 ] || shift
case $table in
machine) machine ;;
openmp)
  [ $# -ge 2 ] || usage
  split=$1 folder=$(cd "$caller" && realpath -m -- "$2")
  shift 2
  case $split in
  train | held-out) openmp "$split" "$folder" "$@" ;;
  *) usage ;;
  esac
  ;;
*) usage ;;
esac
