#!/usr/bin/env bash
# Runs `auspex llm` against llama.cpp with a small model, for the scores in docs/results/training.md.
#
#   lab/llm/run.sh [--offline] [CORPUS]
#
# --offline starts no server, and judges the replies.jsonl beside this script.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../cli/packaging/common.sh"

model=HuggingFaceTB/SmolLM2-135M-Instruct
project=zlib
work=$target/llm
auspex=$target/release/auspex

fail() {
    echo "llm: $*" >&2
    exit 1
}

install_server() {
    if [[ ! -x $work/llama/bin/llama-server ]]; then
        command -v micromamba >/dev/null || fail "micromamba is missing; it installs llama.cpp"
        micromamba create --yes --quiet --prefix "$work/llama" --override-channels \
            --channel conda-forge 'llama.cpp=9222=cpu*'
    fi
    if [[ ! -e $work/model.gguf ]]; then
        use_venv llm/venv gguf==0.19.0 huggingface_hub==2.8.0
        python3 "$here/to_gguf.py" "$model" "$work/model.gguf"
    fi
}

start_server() {
    local port seconds
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    AUSPEX_LLM_KEY=$(python3 -c 'import secrets; print(secrets.token_hex())')
    export AUSPEX_LLM_KEY
    LLAMA_API_KEY=$AUSPEX_LLM_KEY "$work/llama/bin/llama-server" --model "$work/model.gguf" \
        --host 127.0.0.1 --port "$port" --threads 1 --parallel 1 --ctx-size 2048 --cache-ram 0 \
        >"$work/server.log" 2>&1 &
    server=$!
    trap 'kill "$server"' EXIT
    asking=(--endpoint "http://127.0.0.1:$port/v1")
    for ((seconds = 0; seconds < 120; seconds++)); do
        grep -q 'listening on' "$work/server.log" && return
        kill -0 "$server" 2>/dev/null || break
        sleep 1
    done
    fail "llama-server did not start; see $work/server.log"
}

ask() {
    "$auspex" llm "$@" --corpus "$corpus" --project "$project" -o "$work/results" --model "$model" "${asking[@]}"
}

# Faults as a real server reports them.
check_faults() {
    local said=$work/faults.txt scratch=(--replies "$work/results/faults.jsonl" --max-tokens 1 --lists 1)
    if AUSPEX_LLM_KEY=not-the-key ask tune "${scratch[@]}" --limit 1 --max-instructions 25 2>"$said"; then
        fail "a wrong key was accepted"
    fi
    grep -q 'HTTP 401' "$said" || fail "a wrong key is misreported; see $said"
    # This context is far larger than the server's, so it is the server that refuses the module.
    ask tune "${scratch[@]}" --limit 3 --context 1000000 --json >"$said"
    grep -q '"split_modules": 1' "$said" || fail "a module that overflows was not split; see $said"
}

mkdir -p "$work/results"
offline=
if [[ ${1:-} == --offline ]]; then offline=1 && shift; fi
corpus=${1:-$work/corpus}
[[ $# -gt 0 ]] || "$auspex" corpus --standard --project "$project" -o "$corpus"

if [[ $offline ]]; then
    asking=(--offline --replies "$here/replies.jsonl")
else
    rm -f "$work"/results/{replies,faults}.jsonl
    install_server
    start_server
    check_faults
fi

sample=(--by-function --max-instructions 25)
ask tune "${sample[@]}" --limit 16 --lists 3 --max-tokens 48
echo
ask emulate "${sample[@]}" --limit 2
echo
ask lift "${sample[@]}" --limit 3 --max-tokens 200
