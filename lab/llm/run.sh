#!/usr/bin/env bash
# Fine-tunes a small model, and runs `auspex llm` against it and a larger one, for docs/results/llm.md.
#
#   lab/llm/run.sh [--offline | --update] [CORPUS]
#
# --offline starts no server, and judges the replies.jsonl beside this script. --update adds those that it lacks.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../cli/packaging/common.sh"
source "$here/tools.sh"

general=HuggingFaceTB/SmolLM2-360M-Instruct
base=HuggingFaceTB/SmolLM2-135M-Instruct
training=(--project={c-ares,jq,lcms2,libuv,mruby,opus,upb,wren})
judged=(--project={bzip2,lua,zlib})
work=$target/llm
auspex=$target/release/auspex
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1

# Only `tune` keeps its embedded model. So the questions outlast a change of the others, and no toll
# on time holds it back in a contest of bytes.
write_other_models() {
    rm -rf "$work/models"
    "$auspex" make-model neutral -o "$work/models" >/dev/null
    rm "$work/models/tune.onnx"
}

llm() {
    "$auspex" llm "$@" --corpus "$corpus" --models "$work/models" --by-function
}

write_pairs() {
    llm dataset --tasks "$@" "${training[@]}" -o "$work/pairs"
}

fine_tune() {
    write_pairs tune --limit 4 --max-instructions 25
    write_pairs emulate --limit 3 --max-instructions 10
    write_pairs lift --limit 14 --max-instructions 8
    run_python fine_tune.py "$base" "$work/pairs" "$work/weights.safetensors" >"$work/losses.txt"
    run_python to_gguf.py "$base" "$work/fine-tuned.gguf" "$work/weights.safetensors"
}

# Faults as a real server reports them.
check_faults() {
    local said=$work/faults.txt
    local probe=("$auspex" llm tune --corpus "$corpus" --project zlib -o "$work/faults" --model any
        --endpoint "$endpoint" --max-tokens 1 --lists 1)
    rm -f "$work/faults/replies.jsonl"
    if AUSPEX_LLM_KEY=not-the-key "${probe[@]}" --limit 1 --max-instructions 25 2>"$said"; then
        fail "a wrong key was accepted"
    fi
    grep -q 'HTTP 401' "$said" || fail "a wrong key is misreported; see $said"
    # This context is far larger than the server's, so it is the server that refuses the module.
    "${probe[@]}" --limit 2 --context 1000000 --json >"$said"
    grep -q '"split_modules": 1' "$said" || fail "a module that overflows was not split; see $said"
}

# ask MODEL TASK OPTION...
ask() {
    local source=(--offline)
    [[ $mode == --offline ]] || source=(--endpoint "$endpoint")
    printf '\n== %s\n' "$2"
    llm "${@:2}" "${judged[@]}" -o "$work/results" --model "$1" --replies "$replies" "${source[@]}"
}

# ask_all MODEL TUNE EMULATE LIFT: with the functions of each project for each task.
ask_all() {
    ask "$1" tune --limit "$2" --max-instructions 25 --lists 1
    ask "$1" emulate --limit "$3" --max-instructions 8
    ask "$1" lift --limit "$4" --max-instructions 4 --max-tokens 200
}

mode=
if [[ ${1:-} == --offline || ${1:-} == --update ]]; then mode=$1 && shift; fi
mkdir -p "$work"
corpus=${1:-$work/corpus}
if [[ $# -eq 0 ]]; then
    projects=("${judged[@]}")
    [[ $mode == --offline ]] || projects+=("${training[@]}")
    "$auspex" corpus --standard "${projects[@]}" -o "$corpus"
fi
write_other_models
replies=$here/replies.jsonl
[[ $mode ]] || { replies=$work/replies.jsonl && rm -f "$replies"; }

if [[ $mode != --offline ]]; then
    [[ -e $work/fine-tuned.gguf ]] || fine_tune
    [[ -e $work/general.gguf ]] || run_python to_gguf.py "$general" "$work/general.gguf"
    start_server "$work/fine-tuned.gguf"
    [[ $mode ]] || check_faults
fi
ask_all fine-tuned 6 2 8

if [[ $mode != --offline ]]; then
    stop_server
    start_server "$work/general.gguf"
fi
ask_all "$general" 6 1 2
