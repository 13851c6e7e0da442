"""The public names are a promise, and importing them is cheap."""

import subprocess
import sys

import pytest

import amqfast

ERRORS = """
    AdvisoriesUnavailable AuthenticationError BrokerError ClientIdInUse Closed ConnectError
    ConnectionLost DestinationFull Error InvalidDestination InvalidMessage InvalidSelector
    InvalidURL ManagementError MessageTooLarge OutcomeUnknown PermissionDenied ProtocolError
    SendTimeout Timeout TransactionRolledBack Unsupported
"""
OTHERS = """
    Browser Connection Consumer ConsumerOptions Destination LinkInfo Message MessageOptions Producer
    Queue RedeliveryPolicy SendOptions Session State Stats TemporaryQueue TemporaryTopic Topic
    Advisories Management Presence Topology as_destination connect java
"""


def test_the_names():
    assert sorted(amqfast.__all__) == sorted((ERRORS + OTHERS).split())
    assert all(getattr(amqfast, name).__doc__ for name in amqfast.__all__)
    with pytest.raises(AttributeError, match="conect"):
        amqfast.conect  # noqa: B018


def test_errors_have_one_root():
    assert all(issubclass(getattr(amqfast, name), amqfast.Error) for name in ERRORS.split())
    assert issubclass(amqfast.Timeout, TimeoutError)


def loaded_by(code):
    program = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_importing_is_light():
    loaded = loaded_by("import amqfast")
    assert not loaded & {"asyncio", "ssl", "logging", "dataclasses", "inspect", "json"}
    assert not loaded & {"amqfast.aio", "amqfast.advisory", "amqfast.cli", "amqfast.testing"}


def test_the_client_needs_only_the_standard_library():
    loaded = loaded_by("import amqfast; amqfast.aio, amqfast.advisory, amqfast.management")
    assert {"amqfast.aio", "amqfast.advisory", "amqfast.management"} <= loaded
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert {name for name in packages if not name.startswith(("_", "cython"))} == {"amqfast"}
