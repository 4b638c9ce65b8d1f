#!/bin/sh
# Times the program beside this script on each input of plan.sh, and writes results/.
# Run it again after an interruption or a failure: it skips the inputs that are finished.
# It uses only the shell's own commands.

case $0 in
*/*) here=${0%/*} ;;
*) here=. ;;
esac
CDPATH='' cd -- "$here" || exit
here=$PWD
if [ -d lib ]; then
    export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi

# The recorder ends with this status too. Nothing that is finished is touched.
cannot_write=122
give_up() {
    echo "cannot write in $here/results; is the disk full?" >&2
    exit "$cannot_write"
}

if [ -f probe ] && [ ! -s results/machine.json ]; then
    echo "timing the machine" >&2
    machine=$(./probe) || exit
    printf '%s\n' "$machine" >results/machine.json || { true >results/machine.json; give_up; }
fi

number=0
failed=0

# plan.sh calls this with the arguments of each input.
measure() {
    number=$((number + 1))
    result=$here/results/$number
    status=
    [ -f "$result.status" ] && read -r status <"$result.status"
    [ "$status" = 0 ] && return
    echo "timing input $number of $inputs${*:+: $*}" >&2
    runs=0
    while [ "$runs" -lt "$max_runs" ]; do
        runs=$((runs + 1))
        true >"$result.more" >"$result.log" || give_up
        AUSPEX_SWEEP_REPEATS=$repeats AUSPEX_SWEEP_SAMPLES=$result.tsv \
            AUSPEX_SWEEP_MORE=$result.more "$here/program" "$@" </dev/null >"$result.log" 2>&1
        status=$?
        [ "$status" = "$cannot_write" ] && give_up
        [ "$status" = 0 ] && [ -s "$result.more" ] || break
    done
    # First, as a program may have failed only because its output met a full disk.
    echo "$status" >"$result.status" || give_up
    if [ "$status" != 0 ]; then
        true >"$result.tsv"
        failed=1
        echo "input $number failed with status $status; its output is in $result.log" >&2
    fi
}

. ./plan.sh
exit "$failed"
