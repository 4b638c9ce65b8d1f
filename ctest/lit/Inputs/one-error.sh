# one-error.sh TEXT COMMAND...: COMMAND fails, without a crash, with one error, which holds TEXT.
set -uo pipefail

output=$("${@:2}" 2>&1)
status=$?
echo "$output"
# The driver adds a line of its own when the linker fails.
errors=$(grep 'error:' <<<"$output" | grep -v 'linker command failed')
[[ $status == 1 && $(wc -l <<<"$errors") == 1 && $errors == *"auspex: "*"$1"* ]] &&
    ! grep -q -e 'panicked' -e 'Stack dump' <<<"$output"
