"""Checks that a function's code stays in its own section, where stock would not move it."""

from .build import Build
from .comparison import refuse
from .objects import Object, read_objects


def reached_from(start: str, source: Object) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = source.leads_to.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached


def check_placement(unoptimised: Build, auspex: Build) -> None:
    """With a section for each function, none may lead to a function that its source cannot reach.

    Only external functions are checked, since a static one may learn its callers' pointers.
    """
    sides = (read_objects(it.bench, it.objects) for it in (unoptimised, auspex))
    for source, found in zip(*sides, strict=True):
        homes = {it.name for it in source.functions.values() if not it.is_comdat}
        for name in source.offers & source.functions.keys() & found.functions.keys():
            home = source.functions[name].name
            actual = found.functions[name].name
            if home in homes:
                used = (found.leads_to.get(actual, set()) | {actual}) & homes
                refuse(f"the code of {name} has moved to", used - reached_from(home, source))
