"""Random runs of receiving and settling, against a model of what the queue must still hold."""

import random

import pytest

from amqfast import RedeliveryPolicy
from tests.support.messages import bodies, left_in, numbers, one

FOR_EVER = RedeliveryPolicy(None, delay=0)


def run(conn, name, mode, chance):
    unsettled = numbers(60)
    conn.session().producer(name).send_many(unsettled)
    for _ in range(3):
        session = conn.session(transacted=True) if mode == "transacted" else conn.session(mode)
        consumer = session.consumer(
            name, prefetch=chance.choice([0, 1, 3, 50]), redelivery=FOR_EVER
        )
        held = []
        for _ in range(chance.randrange(40)):
            step = chance.random()
            if step < 0.65 and len(held) < len(unsettled):
                message = one(consumer)
                assert message.body in set(unsettled) - set(bodies(held))
                held.append(message)
            elif held and step < 0.75:
                held.pop(chance.randrange(len(held))).reject()
            elif held and step < 0.8:
                (session.rollback if mode == "transacted" else session.recover)()
                held.clear()
            elif held:
                index = chance.randrange(len(held))
                covered = {"individual": [held[index]], "client": held[: index + 1]}.get(mode, held)
                (session.commit if mode == "transacted" else held[index].ack)()
                unsettled = [n for n in unsettled if n not in bodies(covered)]
                held = [message for message in held if message not in covered]
        session.close()
    # Classic keeps no order among messages that consumers have given back.
    assert sorted(bodies(left_in(conn, name)), key=int) == unsettled


@pytest.mark.newest
@pytest.mark.parametrize("mode", ["client", "individual", "transacted"])
def test_what_is_settled_is_gone_and_the_rest_stays(conn, name, mode):
    for seed in range(3):
        run(conn, f"{name}_{seed}", mode, random.Random(seed))
