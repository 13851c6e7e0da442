import os
import subprocess
import sys

import pytest

import amqfast
from amqfast.cli._exits import Failure, needs_extra
from amqfast.cli._output import write_table
from amqfast.testing import TLS, Broker, Rule, User
from tests.support.commands import command_line, environment, run


def test_version_and_help_load_no_command():
    assert run("amqfast", "--version").stdout == f"amqfast {amqfast.__version__}\n"
    command = [sys.executable, "-X", "importtime", "-m", "amqfast", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "subscriptions  List durable" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "amqfast.cli._exits" in loaded
    assert not loaded & {"rich", "textual", "asyncio", "ssl", "amqfast.cli._options"}


@pytest.mark.parametrize(
    ("words", "offered"),
    [("amqfast br", ["broker", "browse"]), ("amqfast move --dr", ["--dry-run"])],
)
def test_completion(words, offered):
    asking = {
        "_AMQFAST_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert run("amqfast", env=asking).lines == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        (["send", "q", "hi", "--timeout", "0.5"], 3, "127.0.0.1"),
        (["send", "q", "--timeout", "nan"], 2, "above zero"),
        (["send", "q", "-p", "x"], 2, "NAME=TEXT"),
        (["send", "http://q"], 2, "not a destination"),
        (["browse", "topic://t"], 2, "is a topic"),
        (["browse", "q", "--tls-ca", __file__], 2, "ssl://"),
        (["move", "q"], 2, "TO or --back"),
        (["move", "q", "queue://q"], 2, "same queue"),
        (["move", "q.>", "r"], 2, "name one destination"),
    ],
)
def test_an_error_is_one_line(closed_port, arguments, code, complaint):
    result = run("amqfast", *arguments, url=f"tcp://{closed_port}", code=code)
    [line] = result.stderr.splitlines()
    assert complaint in line
    assert result.stdout == ""


@pytest.mark.parametrize("selector", ["a = 1) OR (1 = 1", " "])
def test_a_bad_selector_moves_nothing(classic, name, selector):
    result = run("amqfast", "move", name, "other", "--selector", selector, url=classic, code=2)
    assert len(result.stderr.splitlines()) == 1


def test_a_closed_pipe_is_quiet(classic, name):
    run("amqfast", "send", name, "hi", url=classic)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = command_line("amqfast", "browse", name, url=classic)
        done = subprocess.run(command, env=environment(), stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_logins_and_certificates(pems):
    ca = pems / "ca.pem"
    users = ["users"]
    with Broker(
        tls=TLS(pems / "127.0.0.1.pem", client_ca=ca),
        users=[User("ops", "s3cret")],
        rules=[
            Rule("queue://open.>", read=users, write=users, admin=users),
            Rule("topic://ActiveMQ.Advisory.>", read=users, write=users, admin=users),
        ],
    ) as broker:
        login = {"AMQFAST_URL": broker.tls_url, "AMQFAST_PASSWORD": "s3cret"}
        options = ["--user", "ops", "--tls-ca", ca, "--tls-cert", pems / "client.pem"]
        run("amqfast", "send", "open.a", "hi", *options, env=login)
        assert (
            "moved 1 message"
            in run("amqfast", "move", "open.a", "open.b", *options, env=login).stderr
        )
        refused = run("amqfast", "move", "open.b", "closed", *options, env=login, code=4)
        assert "moved 0 messages" in refused.stderr
        wrong = login | {"AMQFAST_PASSWORD": "wr0ng"}
        assert "wr0ng" not in run("amqfast", "browse", "open.b", *options, env=wrong, code=4).stderr

        keyboard, terminal = os.openpty()
        with (
            open(keyboard, "r+b", 0) as keys,
            open(terminal, "r+b", 0) as screen,
            subprocess.Popen(
                command_line("amqfast", "receive", "open.b", "-n", 1, *options, url=broker.tls_url),
                env=environment({"PYTHONWARNINGS": "ignore"}),
                stdin=screen,
                stdout=subprocess.PIPE,
                stderr=screen,
                start_new_session=True,
            ) as asking,
        ):
            assert keys.read(100).startswith(b"Password for ops")
            keys.write(b"s3cret\n")
            assert asking.stdout.read() == b"hi\n"


def test_a_missing_extra_gives_the_install_line():
    with pytest.raises(Failure, match=r'pip install "amqfast\[top\]"'), needs_extra("top"):
        __import__("not_installed_anywhere")


def test_tables_align_wide_text_and_numbers(capsys):
    write_table(["name", "count", "note"], [("注文", 12345678, None), ("\x1b", None, "x")])
    assert capsys.readouterr().out.splitlines() == [
        "NAME     COUNT  NOTE",
        "注文  12345678  -",
        r"\x1b         -  x",
    ]
