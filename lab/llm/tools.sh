# Sourced by run.sh: installs llama.cpp and PyTorch in $work, and serves a model on loopback.

fail() {
    echo "llm: $*" >&2
    exit 1
}

# install_packages FOLDER PACKAGE...
install_packages() {
    command -v micromamba >/dev/null || fail "micromamba is missing; it installs llama.cpp and PyTorch"
    micromamba create --yes --quiet --no-pyc --prefix "$work/$1" --override-channels --channel conda-forge "${@:2}"
}

# Runs a script of this folder. PyPI's PyTorch would bring gigabytes of CUDA.
run_python() {
    if [[ ! -e $work/torch/installed ]]; then
        install_packages torch 'pytorch-cpu=2.14.1=cpu*' pip
        "$work/torch/bin/python" -m pip install --quiet --no-compile gguf==0.19.0 transformers==5.27.1
        touch "$work/torch/installed"
    fi
    "$work/torch/bin/python" "$here/$1" "${@:2}"
}

# start_server FILE: sets `server` and `endpoint`.
start_server() {
    local port seconds
    [[ -x $work/llama/bin/llama-server ]] || install_packages llama 'llama.cpp=9222=cpu*'
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    AUSPEX_LLM_KEY=$(python3 -c 'import secrets; print(secrets.token_hex())')
    export AUSPEX_LLM_KEY
    : >"$work/server.log"
    # This build uses no AVX, and so is slow at half floats and at flash attention.
    LLAMA_API_KEY=$AUSPEX_LLM_KEY "$work/llama/bin/llama-server" --model "$1" \
        --host 127.0.0.1 --port "$port" --threads 1 --parallel 1 --ctx-size 2048 --cache-ram 0 \
        --cache-type-k f32 --cache-type-v f32 --flash-attn off --ubatch-size 256 >"$work/server.log" 2>&1 &
    server=$!
    trap stop_server EXIT
    endpoint=http://127.0.0.1:$port/v1
    for ((seconds = 0; seconds < 120; seconds++)); do
        grep -q 'listening on' "$work/server.log" && return
        kill -0 "$server" 2>/dev/null || break
        sleep 1
    done
    fail "llama-server did not start; see $work/server.log"
}

stop_server() {
    trap - EXIT
    kill "$server" 2>/dev/null || true
    wait "$server" || true
}
