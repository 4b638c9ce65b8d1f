include "builtin";

(map(with_entries(.key |= ascii_upcase)) | .[-1]),
([paths(type == "string")] | length),
(map({(.place.city): .id}) | add | keys | length),
(sort_by(.name) | map(tojson | fromjson | [.id, .name, .score] | @csv) | .[:20])
