// jq's own build quotes builtin.jq here. Our scripts include that file instead.
""
