import subprocess
import sys
from pathlib import Path

LEAVES_A_CONNECTION_OPEN = """
import signal, sys
from tests.support import java

java.JClass("org.apache.activemq.ActiveMQConnectionFactory")(sys.argv[1]).createConnection().start()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_the_jvm_neither_takes_ctrl_c_nor_holds_up_the_exit(classic):
    command = [sys.executable, "-c", LEAVES_A_CONNECTION_OPEN, classic.url]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True, timeout=60)
    assert output == "interrupted\n"
