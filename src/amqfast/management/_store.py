"""The durable subscriptions in a JDBC store of ActiveMQ Classic."""

import re
from collections import Counter
from contextlib import closing
from typing import Any

from amqfast.errors import ManagementError
from amqfast.management._records import Subscription, listing_order

_PREFIX = re.compile(r"([A-Za-z_][\w$#]*\.){0,2}([A-Za-z_][\w$#]*)?", re.ASCII)

# A subscription has a row for each topic that it covers, and on a prioritised topic one for each
# priority. Rows above priority 9 only record that a destination exists. Oracle takes no AS before
# a table's alias, and drivers disagree on how to write parameters.
_QUERY = """
SELECT COALESCE(A.SUB_DEST, A.CONTAINER), A.CLIENT_ID, A.SUB_NAME, A.SELECTOR,
  (SELECT COUNT(*) FROM {prefix}ACTIVEMQ_MSGS M
   WHERE M.CONTAINER = A.CONTAINER AND M.ID > A.LAST_ACKED_ID AND M.XID IS NULL
     AND (S.PRIORITIES = 1 OR M.PRIORITY = A.PRIORITY))
FROM {prefix}ACTIVEMQ_ACKS A
JOIN (SELECT CONTAINER, CLIENT_ID, SUB_NAME, COUNT(*) PRIORITIES FROM {prefix}ACTIVEMQ_ACKS
      GROUP BY CONTAINER, CLIENT_ID, SUB_NAME) S
  ON S.CONTAINER = A.CONTAINER AND S.CLIENT_ID = A.CLIENT_ID AND S.SUB_NAME = A.SUB_NAME
WHERE A.PRIORITY <= 9
"""


def stored_subscriptions(db: Any, prefix: str = "") -> list[Subscription]:
    """Every durable subscription, active or not, in the store behind the DB-API connection `db`.

    `prefix` is the store's `tablePrefix`, which may name a schema: `"AMQ."`. The store doesn't
    apply selectors, so with one `backlog` is an upper bound. Nothing is written. A transaction that
    the query begins is ended, if the driver tells whether one was open before.
    """
    if not _PREFIX.fullmatch(prefix):
        raise ValueError(f"a table prefix is a plain SQL name such as AMQ_ or AMQ., not {prefix!r}")
    try:
        rows = _fetch(db, _QUERY.format(prefix=prefix))
    except Exception as error:  # each driver has its own classes
        raise ManagementError(f"can't read {prefix}ACTIVEMQ_ACKS: {error}") from error
    backlogs: Counter[Subscription] = Counter()
    for topic, client_id, name, selector, backlog in rows:
        # A JDBC bridge may give Java's strings, and Oracle's counts may be floats.
        subscription = Subscription(
            str(topic).replace("topic://", ""),
            str(client_id),
            str(name),
            str(selector) if selector else None,
        )
        backlogs[subscription] += int(backlog)
    found = (subscription._replace(backlog=count) for subscription, count in backlogs.items())
    return sorted(found, key=listing_order)


def _fetch(db: Any, query: str) -> list[Any]:
    ours = _is_idle(db)
    try:
        with closing(db.cursor()) as cursor:
            cursor.execute(query)
            rows = cursor.fetchall()
    finally:
        if ours and not _is_idle(db):
            db.rollback()
    return [tuple(row.values()) if isinstance(row, dict) else row for row in rows]


def _is_idle(db: Any) -> bool:
    """Whether it is known that no transaction is open. DB-API has no way to ask."""
    for flag in ("in_transaction", "transaction_in_progress"):  # SQLite and MySQL; Oracle
        if hasattr(db, flag):
            return not getattr(db, flag)
    if hasattr(getattr(db, "info", None), "transaction_status"):  # psycopg 2 and 3
        return bool(db.info.transaction_status == 0)
    if hasattr(getattr(db, "connection", None), "getTransactionState"):  # PostgreSQL through JPype
        return str(db.connection.getTransactionState()) == "IDLE"
    return False  # a rollback might undo the caller's work
