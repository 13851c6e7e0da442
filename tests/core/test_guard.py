import time
from concurrent.futures import ThreadPoolExecutor

from amqfast._core.guard import Guard


def test_one_thread_is_inside_at_a_time():
    guard, total = Guard(), 0

    def count(_):
        nonlocal total
        for _ in range(200):
            with guard:
                seen = total
                with guard:
                    time.sleep(0)
                total = seen + 1

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(6)))
    assert total == 1200


def test_only_its_owner_holds_it():
    guard = Guard()
    with ThreadPoolExecutor(1) as pool, guard:
        assert guard.held()
        assert not pool.submit(guard.held).result()
    assert not guard.held()


def test_an_owner_that_is_gone_can_be_forgotten():
    guard = Guard()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(guard.__enter__).result()
    guard.forget_other_threads()
    with guard:
        assert guard.held()
