"""The walk over a plan's graph, against a plain closure."""

import random

from pipeline.flow.plans import Plan


def test_all_that_is_behind_a_file_comes_before_it_once():
    chance = random.Random(0)
    for _ in range(50):
        names = list("abcdefghij")
        reads = {name: chance.sample(names[:n], min(n, chance.randint(0, 3))) for n, name in enumerate(names)}
        closure = {"j"}
        for name in reversed(names):
            closure |= set(reads[name]) if name in closure else set()
        planned = Plan(reads, {name: f"{name} changed" for name in chance.sample(names, 3)})
        found = planned.behind(["j"])
        assert sorted(found) == sorted(closure)
        assert all(found.index(source) < found.index(name) for name in found for source in reads[name])
        assert set(planned.causes("j")) == {why for name, why in planned.stale.items() if name in closure}


def test_what_lies_only_behind_a_file_that_is_left_out_is_left_out():
    planned = Plan({"study": ["page", "audit"], "page": ["words"], "audit": ["words", "maps"]})
    assert planned.behind(["study"], without=["audit"]) == ["words", "page", "study"]
