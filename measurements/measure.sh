#!/bin/sh
# Prints one table, measured on this machine: ./measure.sh TABLE [KERNEL...]
set -eu
cd "$(dirname "$0")"

# Thread i keeps one CPU whatever the size of the team, and cores fill before their SMT siblings.
export KMP_AFFINITY=granularity=fine,scatter

# One process a kernel, so that none inherits another's heap or driver state.
sweep() {
  program=$1 limit_ms=$2
  shift 2
  status=0
  for kernel in ${*:-$("$program" --list | cut -d, -f1)}; do
    "$program" "$kernel" "$limit_ms" || { echo "$kernel failed" >&2; status=1; }
  done
  return $status
}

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

table=${1:-}
[ $# -eq 0 ] || shift
case $table in
machine) machine ;;
overheads) build/overheads ;;
openmp-kinds)
  echo kernel,kind
  build/openmp-sweep --list
  ;;
openmp)
  echo kernel,size,trips,bytes,threads,schedule,chunk,ns,noise,correct
  sweep build/openmp-sweep "${LIMIT_MS:-10}" "$@"
  ;;
device)
  echo benchmark,program,kind,dataset,transfer,wgsize,oracle,runtime_cpu,runtime_gpu,runtime_cpu_copied,runtime_gpu_resident,noise_cpu,noise_gpu,noise_cpu_copied,noise_gpu_resident,error,ir_file
  sweep build/opencl-sweep "${LIMIT_MS:-10}" "$@"
  ;;
*)
  echo "usage: $0 machine | overheads | openmp-kinds | openmp [KERNEL...] | device [KERNEL...]" >&2
  exit 2
  ;;
esac
