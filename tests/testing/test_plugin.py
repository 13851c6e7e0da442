import subprocess
import sys

USERS_TEST = """
import socket, sys

def test_nothing_heavy_is_loaded():
    assert not {"jgo", "filelock", "platformdirs", "cryptography", "rich"} & set(sys.modules)

def test_broker(amqfast_broker):
    with socket.create_connection(("127.0.0.1", amqfast_broker.port)) as link:
        assert b"ActiveMQ" in link.makefile("rb").read(13)
"""


def test_the_fixture_gives_a_running_broker(tmp_path):
    (tmp_path / "test_user.py").write_text(USERS_TEST)
    plugin = ["--disable-plugin-autoload", "-p", "amqfast.testing.plugin"]
    command = [sys.executable, "-m", "pytest", *plugin]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in result.stdout
