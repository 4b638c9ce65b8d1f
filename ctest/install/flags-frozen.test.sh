# What changes the flags, and what a frozen plugin follows.
source "$(dirname "$0")/user.sh"

compile() { clang -Oz "${@:2}" -c frames.c -o "$1"; }
plain=-fpass-plugin=$prefix/lib/libauspex.so
for kind in always never; do auspex make-model $kind -o $kind >/dev/null; done

# The flags depend on content, and on no name or date.
default=$(auspex flags)
same "$(AUSPEX_EFFORT= auspex flags)" "$default"
same "$(AUSPEX_EFFORT=verify auspex flags --set effort=)" "$default"
same "$(AUSPEX_EFFORT=verify auspex flags)" "$(auspex flags --set effort=verify)"
other "$(auspex flags --set effort=verify)" "$default"
cp -r always models
always=$(auspex flags --set models=models)
echo "Trained today" >models/inline.card.md
same "$(auspex flags --set models=models)" "$always"
same "$(auspex flags --set models=always)" "$always"
cp never/inline.onnx models
other "$(auspex flags --set models=models)" "$always"
(cat "$prefix/lib/libauspex.so" && echo) >newer.so
other "$(auspex flags --plugin newer.so)" "$default"

# It gives the bytes of the same settings in the environment, once their files are gone too.
echo '{"callee": "crc32", "decision": true}' >one.jsonl
AUSPEX_LOG=recorded AUSPEX_MODELS=never compile recorded.o "$plain"
mkdir empty
compile default.o "$plain"
for setting in MODELS=never REPLAY=one.jsonl REPLAY=recorded; do
    env AUSPEX_$setting clang -Oz "$plain" -c frames.c -o expected.o
    files_differ expected.o default.o
    flags=$(env AUSPEX_$setting auspex flags)
    mv "${setting#*=}" away
    compile frozen.o $flags
    mv away "${setting#*=}"
    cmp frozen.o expected.o
done
compile frozen.o $(auspex flags --set models=empty)
cmp frozen.o default.o

# A machine file is frozen too.
auspex machine -o machine.json >/dev/null 2>&1
before=$(auspex flags --set machine=machine.json)
sed -i 's/"numa_nodes": [0-9]*/"numa_nodes": 7/' machine.json
after=$(auspex flags --set machine=machine.json)
other "$before" "$after"
rm machine.json
echo 'void clear(int *a, int n) { _Pragma("omp parallel for") for (int i = 0; i < n; i++) a[i] = 0; }' >loop.c
has "$(clang -O2 -fopenmp $after -Rpass=auspex-numa -c loop.c 2>&1)" "auspex numa"

# The environment of a compile chooses where logs go, and nothing else.
AUSPEX_MODELS=never AUSPEX_POLICIES=none AUSPEX_EFFORT=wrong AUSPEX_LOG=late compile frozen.o $default
cmp frozen.o default.o
acted late
ln -s "${default#*=}" linked.so
AUSPEX_POLICIES=none compile frozen.o -fpass-plugin=./linked.so
cmp frozen.o default.o

logged=$(auspex flags --set log=early)
same "$(auspex flags --set log=./early/)" "$logged"
(cd empty && clang -Oz $logged -c ../frames.c)
acted early
