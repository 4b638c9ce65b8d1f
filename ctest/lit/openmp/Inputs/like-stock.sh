# like-stock.sh SOURCE FLAG...: under each folder of models in $TRIED, the program prints what
# the stock compiler's prints, on 1, 2, 3 and 8 threads.
set -euo pipefail

compiler=clang
[[ $1 != *.cpp ]] || compiler=clang++
[[ $1 != *.f90 ]] || compiler=flang
# Eight threads may share two cores.
export OMP_WAIT_POLICY=passive AUSPEX_VERIFY_IR=1
# Without a machine, balanced loops would keep their schedule.
export AUSPEX_MACHINE=$(dirname "$0")/machine.json

$compiler -fopenmp "$@" -lm -o stock
./stock > expected
for models in $TRIED; do
    [[ $models != embedded ]] || models=
    AUSPEX_MODELS=$models $compiler -fopenmp "$@" "-fpass-plugin=$PLUGIN" -lm -o changed
    if cmp -s stock changed; then
        echo "'$models' changed nothing" >&2
        exit 1
    fi
    for threads in 1 2 3 8; do
        OMP_NUM_THREADS=$threads ./changed | diff expected -
    done
done
