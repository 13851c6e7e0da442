"""Requests to Artemis's management address, as engine operations."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from amqfast._control.replies import Replies
from amqfast._core.operations import Operation
from amqfast.destinations import Topic
from amqfast.errors import (
    Closed,
    ConnectionLost,
    Error,
    ManagementError,
    OutcomeUnknown,
    PermissionDenied,
)

if TYPE_CHECKING:
    from amqfast._core.connection import Connection

Row = dict[str, Any]

# The broker strips this property on its way to OpenWire, but only after the selectors have run.
_SUCCEEDED = "_AMQ_OperationSucceeded = TRUE"
_FAILED = "_AMQ_OperationSucceeded = FALSE"
_OLD_RESOURCES = {"jms.queue.": "queue.", "core.queue.": "queue.", "jms.topic.": "address."}
_LISTING_ATTEMPTS = 50
_LISTING_PAUSE = 0.05
_NAME_PART = r"((?:[^.\\]|\\.)+)"
_SUBSCRIPTION_NAME = re.compile(rf"(?:{_NAME_PART}\.)?{_NAME_PART}", re.DOTALL)


class ManagementDenied(ManagementError, PermissionDenied):
    """This user lacks a permission that management needs."""


class ArtemisRequests:
    """Any number may be in flight. The first one opens a reply queue, and `close` deletes it."""

    def __init__(self, connection: "Connection", address: str) -> None:
        self._connection = connection
        self._engine = connection.engine
        # As a topic, a wrong address drops the request where a queue would keep it.
        self._address = Topic(address)
        self._replies: Replies | None = None
        self._probe: Operation[None] | None = None
        self._closed = False

    async def attribute(self, resource: str, name: str) -> Any:
        return await self._call(resource, "_AMQ_Attribute", name, (), repeatable=True)

    async def invoke(
        self, resource: str, operation: str, *arguments: object, repeatable: bool = False
    ) -> Any:
        """If the link breaks, a `repeatable` call is made again; another is `OutcomeUnknown`."""
        return await self._call(resource, "_AMQ_OperationName", operation, arguments, repeatable)

    async def listing(self, resource: str, operation: str, *arguments: object) -> Any:
        """The decoded result of an operation that changes nothing and returns JSON as a string."""
        return json.loads(await self.invoke(resource, operation, *arguments, repeatable=True))

    async def broker_list(self, listing: str, *arguments: object) -> Any:
        """The broker fails on a list if one of its entries is closed while it writes it."""
        attempts_left = _LISTING_ATTEMPTS
        while True:
            await self._open()  # a wrong address won't mend itself
            try:
                return await self.listing("broker", listing, *arguments)
            except ManagementError as error:
                attempts_left -= 1
                if isinstance(error, PermissionDenied) or not attempts_left:
                    raise
            await self._engine.sleep(_LISTING_PAUSE)

    async def rows(self, listing: str, field: str = "", value: str = "") -> list[Row]:
        """All pages of one of the broker's tables, or the rows that have `value` in `field`."""
        wanted = {"field": field, "operation": "EQUALS", "value": value}
        table = await self.broker_list(listing, json.dumps(wanted) if field else "", -1, -1)
        rows: list[Row] = table["data"]
        return rows

    def close(self) -> None:
        self._closed = True
        if self._replies is not None:
            self._replies.retire()

    async def _call(
        self, resource: str, kind: str, name: str, arguments: Sequence[object], repeatable: bool
    ) -> Any:
        properties = {"_AMQ_ResourceName": _current_name(resource), kind: name}
        body = json.dumps(arguments, allow_nan=False)
        while True:
            replies = await self._open()
            try:
                with replies.exchange(self._address, body, properties) as exchange:
                    await exchange.sent
                    await exchange.finished
                break
            except PermissionDenied as error:
                raise self._denied(error) from None
            except ConnectionLost as error:
                if not repeatable:
                    raise OutcomeUnknown(f"{name} on {resource} may have run: {error}") from None
        verdict, reply = exchange.replies[0]
        result = json.loads(reply.body)[0] if isinstance(reply.body, str) else None
        if verdict == _FAILED:
            raise ManagementError(f"{name} on {resource} failed: {result}")
        return result

    async def _open(self) -> Replies:
        while True:
            await self._engine.online()
            if self._closed:
                raise Closed("management is closed")
            if self._replies is None or self._probe is None or not self._replies.usable:
                self._replies = Replies(self._connection, (_SUCCEEDED, _FAILED))
                self._probe = Operation(self._check_address(self._replies))
            replies = self._replies
            try:
                await self._probe
            except PermissionDenied as error:
                raise self._denied(error) from None
            except ConnectionLost:
                continue
            if replies.usable:
                return replies

    async def _check_address(self, replies: Replies) -> None:
        """Nothing refuses a request to a wrong address, so try one whose reply is short."""
        properties = {"_AMQ_ResourceName": "broker", "_AMQ_Attribute": "Version"}
        try:
            await replies.opened
            with replies.exchange(self._address, "[]", properties) as exchange:
                await exchange.sent
                if not await replies.is_answered(exchange):
                    raise ManagementError(
                        f"nothing answers at {self._address.name!r}: give the broker's"
                        " <management-address> in AMQFAST_MANAGEMENT_ADDRESS or management_address="
                    )
            replies.managed_at = self._address
        except Error:
            replies.retire()
            raise

    def _denied(self, refusal: Error) -> ManagementDenied:
        return ManagementDenied(
            f"management needs the 'manage' and 'send' permissions on {self._address.name}, and the"
            f" use of a temporary queue: {refusal}"
        )


def _current_name(resource: str) -> str:
    """Artemis 1 had other names for its resources."""
    if resource in ("core.server", "jms.server"):
        return "broker"
    for old, new in _OLD_RESOURCES.items():
        if resource.startswith(old):
            return new + resource.removeprefix(old)
    return resource


def client_id_and_name(queue_name: str) -> tuple[str | None, str]:
    """A subscription's queue is `client.name`, with dots and backslashes in each part escaped."""
    parts = _SUBSCRIPTION_NAME.fullmatch(queue_name)
    if parts is None:
        return None, queue_name
    client_id, name = (re.sub(r"\\(.)", r"\1", part or "") for part in parts.groups())
    return client_id or None, name
