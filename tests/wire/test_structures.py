import copy
import pickle

import pytest

from amqfast import commands
from codegen import stub
from codegen.table import TYPES
from tests.wire.samples import PRODUCER, every_command


def test_the_stub_is_current():
    assert stub.PATH.read_text() == stub.text(), "run `python -m codegen.stub`"


def test_every_type_is_exported():
    assert set(TYPES) <= set(commands.__all__)


def test_unset_fields_are_zero():
    info = commands.ProducerInfo(window_size=5)
    assert {name: getattr(info, name) for name in info.fields} == {
        "command_id": 0,
        "response_required": False,
        "producer_id": None,
        "destination": None,
        "broker_path": None,
        "dispatch_async": False,
        "window_size": 5,
    }


@pytest.mark.parametrize("fields", [{"colour": 1}, {"selector": 1}, {"consumer_id": PRODUCER}])
def test_a_wrong_field_is_refused(fields):
    with pytest.raises(TypeError):
        commands.ConsumerInfo(**fields)


def test_a_repr_hides_the_password():
    info = commands.ConnectionInfo(user_name="me", password="secret")
    assert repr(commands.DataResponse(data=info)) == (
        "DataResponse(data=ConnectionInfo(password=***, user_name='me'))"
    )


def test_structures_can_be_copied_and_pickled():
    for command in every_command():
        assert copy.copy(command) == pickle.loads(pickle.dumps(command)) == command


def test_ids_are_immutable_keys():
    ids = [command for command in every_command() if isinstance(command, commands.Id)]
    assert len({*ids, *copy.deepcopy(ids)}) == len(ids) == 8
    assert commands.ConsumerId("c", 1, 2) != commands.ProducerId("c", 1, 2)
    with pytest.raises(AttributeError):
        PRODUCER.value = 1


def test_a_message_id_ignores_the_brokers_sequence():
    ids = {commands.MessageId(PRODUCER, 1, broker_sequence) for broker_sequence in range(3)}
    assert len(ids) == 1
    assert commands.MessageId(PRODUCER, 2) not in ids


def test_message_ids_of_neighbouring_producers_hash_apart():
    producers = [commands.ProducerId("c", session, n) for session in range(20) for n in range(20)]
    hashes = {hash(commands.MessageId(p, n)) for p in producers for n in range(100)}
    assert len(hashes) == 40_000
