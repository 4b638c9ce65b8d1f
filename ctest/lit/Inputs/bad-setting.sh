# bad-setting.sh TEXT VARIABLE=VALUE: the setting is one error that holds TEXT, and no object is
# written, whether or not the plugin would have had anything to decide.
set -euo pipefail

inputs=$(dirname "$0")
for level in -Oz -O0; do
    bash "$inputs/one-error.sh" "$1" \
        env "$2" clang "$level" "-fpass-plugin=$PLUGIN" -c "$inputs/sites.c" -o failed.o
    [[ ! -e failed.o ]]
done
