include "builtin";

(group_by(.place.zone) | map({zone: .[0].place.zone, mean: (map(.score) | add / length)})),
(reduce (.[].tags[]) as $tag ({}; .[$tag] += 1) | to_entries | sort_by(-.value) | .[:10]),
(.[] | select(.active and .score > 50) | "\(.id): \(.name | split(" ") | reverse | join(", "))"),
([.. | numbers] | length),
(map(.score |= floor | del(.tags)) | unique_by(.score))
