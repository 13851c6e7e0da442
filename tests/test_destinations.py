import copy
import pickle

import pytest

from amqfast import Destination, Queue, TemporaryQueue, TemporaryTopic, Topic, as_destination

KINDS = [Queue, Topic, TemporaryQueue, TemporaryTopic]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a", Queue("a")),
        (" a.b\n", Queue("a.b")),
        ("queue://a", Queue("a")),
        ("/queue/a/b", Queue("a/b")),
        ("topic://a.>", Topic("a.>")),
        ("TOPIC://A", Topic("A")),
        ("/topic/a", Topic("a")),
        ("temp-queue://ID:h-1:1:2", TemporaryQueue("ID:h-1:1:2")),
        ("/temp-topic/t", TemporaryTopic("t")),
        ("address::queue", Queue("address::queue")),
        ("a, b,", Queue("a,b")),
        ("/topic/a,/topic/b", Topic("a,b")),
        ("/queue/a, /topic/b", Queue("a,topic://b")),
        ("a?consumer.selector=x IN ('p', 'q')", Queue("a?consumer.selector=x IN ('p', 'q')")),
    ],
)
def test_strings(text, expected):
    assert as_destination(text) == expected
    assert as_destination(str(expected)) == expected
    assert as_destination(expected) is expected


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        ("", ValueError, "empty"),
        ("topic:// ", ValueError, "empty"),
        ("tpoic://a", ValueError, "topic://NAME"),
        ("a,tcp://host", ValueError, "not a destination"),
        (None, TypeError, "NoneType"),
        (b"a", TypeError, "bytes"),
    ],
)
def test_what_is_no_destination(value, error, words):
    with pytest.raises(error, match=words):
        as_destination(value)


def test_a_destination_has_a_kind_and_a_name():
    with pytest.raises(TypeError, match="Queue or a Topic"):
        Destination("a")
    with pytest.raises(TypeError, match="not int"):
        Queue(5)


@pytest.mark.parametrize("kind", KINDS)
def test_they_are_immutable_values(kind):
    destination = kind("a")
    assert {each("a") for each in KINDS} & {destination} == {kind("a")}
    assert destination != "a"
    assert pickle.loads(pickle.dumps(destination)) == copy.deepcopy(destination) == destination
    assert repr(destination) == f"{kind.__name__}('a')"
    with pytest.raises(AttributeError, match="immutable"):
        destination.name = "b"
    with pytest.raises(AttributeError, match="immutable"):
        del destination.name
    match destination:
        case Destination(name):
            assert name == "a"


def test_members_are_what_the_broker_takes_them_for():
    assert Topic("a").members == (Topic("a"),)
    assert Topic("a, queue://b,").members == (Topic("a"), Queue("b"))
    assert Queue("/topic/a,http://b").members == (Queue("/topic/a"), Queue("http://b"))


@pytest.mark.parametrize(
    ("pattern", "covered", "missed"),
    [
        ("a.b", ["a.b", "x,a.b"], ["a", "a.b.c", "topic://a.b"]),
        ("a.*", ["a.b"], ["a", "a.b.c", "b.b"]),
        ("a.>", ["a", "a.b", "a.b.c"], ["ab"]),
        (">", ["a", "a.b"], ["topic://a"]),
        ("a*", ["a*"], ["ab"]),
        ("a,topic://b.*", ["a", "topic://b.c"], ["b.c"]),
    ],
)
def test_covers(pattern, covered, missed):
    names = covered + missed
    assert [name for name in names if Queue(pattern).covers(as_destination(name))] == covered
