from itertools import product

import pytest

from amqfast import Queue, Topic, advisory
from amqfast.advisory._interest import Interest
from amqfast.destinations import overlap


def spellings(segments, longest):
    sizes = range(1, longest + 1)
    return [".".join(parts) for size in sizes for parts in product(segments, repeat=size)]


def test_patterns_overlap_when_some_name_falls_under_both():
    plain = [Queue(name) for name in spellings("ab", 4)]
    patterns = [Queue(name) for name in spellings("ab*>", 3)]
    covered = {pattern: set(filter(pattern.covers, plain)) for pattern in patterns}
    for one, other in product(patterns, repeat=2):
        assert overlap(one, other) == bool(covered[one] & covered[other]), (one, other)


def test_composites_overlap_by_member_and_kind():
    assert overlap(Queue("a,topic://b"), Topic("x,b"))
    assert not overlap(Queue("a,topic://b"), Topic("a"))
    assert overlap(Queue("address::queue"), Queue("address"))


def test_a_family_stands_for_its_members():
    assert Interest([advisory.ProducerEvent, advisory.Gap], None).kinds == {
        advisory.ProducerStarted,
        advisory.ProducerStopped,
    }


@pytest.mark.parametrize("kind", ["orders", Queue("orders"), Queue, None])
def test_a_kind_must_be_an_event_class(kind):
    with pytest.raises(TypeError, match="destination="):
        Interest([kind], None)
