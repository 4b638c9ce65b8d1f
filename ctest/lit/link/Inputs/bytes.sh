# bytes.sh IMAGE: its text and data.
llvm-size "$1" | awk 'NR == 2 { print $1 + $2 }'
