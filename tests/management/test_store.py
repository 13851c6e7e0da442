"""Classic on its JDBC store: H2, and PostgreSQL too if AMQFAST_TEST_POSTGRES_URL names one."""

import os
import sqlite3
import uuid
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

import amqfast
from amqfast import ManagementError, Topic
from amqfast.management import Subscription, stored_subscriptions
from amqfast.testing import JDBC, Broker, _database
from tests.support import java
from tests.support.commands import run
from tests.support.messages import fill, numbers
from tests.support.waiting import eventually

POSTGRES = os.environ.get("AMQFAST_TEST_POSTGRES_URL")
POLICIES = {"topic://ranked.>": {"prioritizedMessages": True}}


class H2:
    prefix = "AMQ_"

    def __init__(self):
        self.broker = Broker(store=JDBC(table_prefix=self.prefix), policies=POLICIES)

    def start(self):
        self.broker.start()

    def open(self):
        return closing(java.database(self.broker))

    def command_line(self):
        store = self.broker.store
        (jar,) = _database.driver_jars("h2")
        options = ["--store", store.url, "--driver", jar, "--store-user", store.username]
        return options, {"AMQFAST_STORE_PASSWORD": store.password}


class Postgres:
    def __init__(self):
        schema = f"amqfast_{uuid.uuid4().hex[:8]}"
        self.prefix = f"{schema}."
        with self.open() as db:
            db.execute(f"CREATE SCHEMA {schema}")
            db.commit()
        parts = urlsplit(POSTGRES)
        url = f"jdbc:postgresql://{parts.hostname}:{parts.port or 5432}{parts.path}"
        store = JDBC(f"{url}?currentSchema={schema}", parts.username, parts.password)
        self.broker = Broker(store=store, policies=POLICIES)

    @contextmanager
    def open(self):
        with closing(psycopg.connect(POSTGRES)) as db:
            yield db
            assert db.info.transaction_status == psycopg.pq.TransactionStatus.IDLE

    def start(self):
        self.broker.start()
        # The broker fails to add PRIORITY to this key on PostgreSQL: it drops it by a wrong name.
        with self.open() as db:
            db.execute(
                f"ALTER TABLE {self.prefix}ACTIVEMQ_ACKS DROP CONSTRAINT PK_ACTIVEMQ_ACKS,"
                " ADD PRIMARY KEY (CONTAINER, CLIENT_ID, SUB_NAME, PRIORITY)"
            )
            db.commit()

    def command_line(self):
        return ["--store", POSTGRES], {}


@pytest.fixture(scope="module", params=[H2, Postgres] if POSTGRES else [H2])
def store(request):
    store = request.param()
    with closing(store.broker):
        store.start()
        yield store


@pytest.fixture
def db(store):
    with store.open() as db:
        yield db


@pytest.fixture
def conn(store, name):
    with amqfast.connect(store.broker.url, client_id=name) as conn:
        yield conn


@pytest.fixture
def stored(store, db, name):
    return lambda: [s for s in stored_subscriptions(db, store.prefix) if s.client_id == name]


@pytest.fixture
def rows(store, db, name):
    def rows():
        with closing(db.cursor()) as cursor:
            cursor.execute(
                f"SELECT CONTAINER, SUB_NAME FROM {store.prefix}ACTIVEMQ_ACKS"
                f" WHERE CLIENT_ID = '{name}'"
            )
            found = [tuple(row) for row in cursor.fetchall()]
        db.rollback()
        return found

    return rows


def test_subscribing_adds_the_row_and_unsubscribing_deletes_it(conn, rows, stored, name):
    session = conn.session()
    assert rows() == stored() == []
    session.consumer(Topic(name), durable="l'été", selector="n > 1").close()
    assert rows() == [(f"topic://{name}", "l'été")]
    assert stored() == [Subscription(name, name, "l'été", "n > 1", backlog=0)]
    session.unsubscribe("l'été")
    assert rows() == stored() == []


@pytest.mark.parametrize(("kind", "row_count"), [("plain", 1), ("ranked", 10)])
def test_the_backlog_is_what_is_left_to_collect(conn, rows, stored, name, kind, row_count):
    topic = Topic(f"{kind}.{name}")
    session = conn.session()
    session.consumer(topic, durable="feed").close()
    for priority in (0, 4, 9):
        fill(conn, topic, numbers(2), priority=priority)
    assert len(rows()) == row_count
    assert [each.backlog for each in stored()] == [6]
    with session.consumer(topic, durable="feed") as consumer:
        assert all(consumer.receive(20) for _ in range(3))
    eventually(lambda: [each.backlog for each in stored()] == [3])


def test_a_wildcard_subscription_is_one_over_all_its_topics(conn, stored, name):
    conn.session().consumer(Topic(f"{name}.>"), durable="all").close()
    fill(conn, Topic(f"{name}.a"), numbers(1))
    fill(conn, Topic(f"{name}.b"), numbers(2))
    assert stored() == [Subscription(f"{name}.>", name, "all", backlog=3)]


def test_rows_that_only_record_a_destination_are_left_out(conn, store, db, name):
    fill(conn, name, numbers(1))
    fill(conn, Topic(name), numbers(1))
    assert not [each for each in stored_subscriptions(db, store.prefix) if name in each.topic]


def test_a_wrong_prefix_names_the_table_and_leaves_the_connection_usable(db, stored):
    with pytest.raises(ManagementError, match="WRONG_ACTIVEMQ_ACKS"):
        stored_subscriptions(db, prefix="WRONG_")
    assert stored() == []


def test_the_callers_transaction_is_left_alone(db, stored):
    with closing(db.cursor()) as cursor:
        cursor.execute("CREATE LOCAL TEMPORARY TABLE NOTES (N INTEGER)")
        db.commit()
        cursor.execute("INSERT INTO NOTES VALUES (1)")
        assert stored() == []
        cursor.execute("SELECT N FROM NOTES")
        assert len(cursor.fetchall()) == 1
        db.rollback()
        cursor.execute("SELECT N FROM NOTES")
        assert not cursor.fetchall()
    db.rollback()


def test_the_command_reads_the_store(store, conn, name):
    conn.session().consumer(Topic(name), durable="away").close()
    fill(conn, Topic(name), numbers(2))
    options, env = store.command_line()
    result = run("amqfast", "subscriptions", *options, "--prefix", store.prefix, "--json", env=env)
    assert Subscription(name, name, "away", backlog=2).to_dict() in result.records


@pytest.mark.parametrize("prefix", ["A B", "X; DROP TABLE Y; --", '"A".', "A..", "1A", "A\n"])
def test_a_prefix_is_a_plain_name(prefix):
    with closing(sqlite3.connect(":memory:")) as db, pytest.raises(ValueError, match="prefix"):
        stored_subscriptions(db, prefix)
