# only.sh [FUNCTION:]ACTION,... COMMAND...: runs COMMAND with these actions of tune and no others.
set -euo pipefail

replay=$(mktemp -p .)
for action in spill-for-size share-early no-pre no-licm no-indvars no-reassociate \
    merge-tails delay-steps repeat-constants fold-loops spare-helpers \
    ipra share-fragments reassign-registers outline-less outline-again; do
    echo "{\"action\": \"$action\", \"decision\": false}"
done >"$replay"
for choice in ${1//,/ }; do
    [[ $choice == *:* ]] && function="\"${choice%:*}\"" || function=null
    echo "{\"function\": $function, \"action\": \"${choice#*:}\", \"decision\": true}"
done >>"$replay"
AUSPEX_POLICIES=${POLICIES:-tune} AUSPEX_MODELS=$MODELS/never AUSPEX_REPLAY=$replay "${@:2}"
