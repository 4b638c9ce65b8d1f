# make install and make uninstall, and the manual and completions that they bring.
source "$(dirname "$0")/user.sh"

# The suite tests the build that is there.
run_make() { quietly make -C "$repository" --assume-old=build "$@"; }

if grep -rlF "$repository/" "$prefix"; then fail "those files name the checkout"; fi

mkdir -p staged/opt/share/man/man1
touch staged/opt/share/man/man1/auspex-not-ours.1
(umask 077 && run_make install DESTDIR="$work/staged" PREFIX=/opt)
same "$(stat -c %a staged/opt/{bin/auspex,lib/libauspex.so,share/man/man1/auspex.1,share/cmake} | xargs)" "755 644 644 755"
# An upgrade removes what only the earlier release had.
touch staged/opt/bin/retired
echo bin/retired >>staged/opt/share/auspex/files.txt
run_make install DESTDIR="$work/staged" PREFIX=/opt
[[ ! -e staged/opt/bin/retired ]]
run_make uninstall DESTDIR="$work/staged" PREFIX=/opt
same "$(find staged -type f -o -iname '*auspex*')" staged/opt/share/man/man1/auspex-not-ours.1
refused "is not installed" make -C "$repository" uninstall PREFIX="$work/staged"
# What a user made or edited outlasts an install, an upgrade and a removal.
readme=own/share/doc/auspex/README.md
mkdir -p own/bin && ln -s elsewhere own/bin/auspex
run_make install PREFIX="$work/own"
echo first >$readme
run_make install PREFIX="$work/own"
echo second >$readme
run_make uninstall PREFIX="$work/own"
same "$(readlink own/bin/auspex.~1~) $(cat $readme.~1~ $readme | xargs)" "elsewhere first second"
HOME=$work/home run_make install PREFIX='~/.local'
mkdir links && ln -s "$work/home/.local/bin/auspex" links
same "$(links/auspex flags)" "$(auspex flags)"

pages=$prefix/share/man/man1
for command in $(auspex --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on && $1 != "help" { print $1 }'); do
    [[ -e $pages/auspex-$command.1 ]] || fail "$command has no man page"
done
for page in "$pages"/*; do same "$(groff -man -ww -z "$page" 2>&1)" ""; done
example='auspex train openmp --table runs/timings.csv --ir runs/ir -o models'
has "$(auspex train openmp --help)" "$example"
has "$(groff -man -Tascii -P-cbou "$pages/auspex-train-openmp.1")" "$example"

source "$prefix/share/bash-completion/completions/auspex"
COMP_WORDS=(auspex flags --ru) COMP_CWORD=2
set +eu
_auspex auspex --ru flags
same "${COMPREPLY[*]}" --rustc
same "$(auspex completions zsh)" "$(<"$prefix/share/zsh/site-functions/_auspex")"
