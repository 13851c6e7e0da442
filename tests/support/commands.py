"""Running the installed entry points, as a user would.

`run("amqfast", "browse", name, url=broker)` waits for the end. `start(...)` is a context manager
for a command that goes on. `url` is a broker or its URL, and becomes `--url`.
"""

import json
import os
import queue
import shutil
import subprocess
import sysconfig
import threading
import time

TIMEOUT = 60


def command_line(program, *arguments, url=None):
    path = shutil.which(program, path=sysconfig.get_path("scripts"))
    assert path, f"{program} is not installed: pip install -e ."
    where = [] if url is None else ["--url", getattr(url, "url", url)]
    return [path, *map(str, arguments), *where]


def environment(extra=None):
    """Without whatever would pick another broker, or hide a missing flush."""
    unwanted = ("AMQFAST_URL", "AMQFAST_USERNAME", "AMQFAST_PASSWORD", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    return kept | {"PYTHONIOENCODING": "utf-8"} | (extra or {})


class Result:
    """`code`, `stdout` and `stderr` as text, `output` as bytes, `lines`, and JSON `records`."""

    def __init__(self, code, output, stderr):
        self.code = code
        self.output = output
        self.stdout = output.decode(errors="replace")
        self.stderr = stderr.decode(errors="replace")
        self.lines = self.stdout.splitlines()

    @property
    def records(self):
        return [json.loads(line) for line in self.lines]

    @property
    def bodies(self):
        return [record["body"] for record in self.records]


def run(program, *arguments, url=None, input="", env=None, code=0, timeout=TIMEOUT):
    """Run to the end, and check the exit code unless `code` is None."""
    __tracebackhide__ = True
    done = subprocess.run(
        command_line(program, *arguments, url=url),
        input=input.encode() if isinstance(input, str) else input,
        env=environment(env),
        capture_output=True,
        timeout=timeout,
    )
    result = Result(done.returncode, done.stdout, done.stderr)
    assert code in (None, result.code), f"exit code {result.code}: {result.stderr}"
    assert "Traceback" not in result.stderr, result.stderr
    return result


class Lines:
    """One of a running command's streams. `seen` has every line so far, read or not."""

    def __init__(self, stream):
        self.seen = []
        self._unread = queue.SimpleQueue()
        self.reader = threading.Thread(target=self._collect, args=[stream], daemon=True)
        self.reader.start()

    def _collect(self, stream):
        with stream:
            for line in stream:
                self.seen.append(line.decode(errors="replace").rstrip("\r\n"))
                self._unread.put(self.seen[-1])
        self._unread.put(None)

    def until(self, wanted="", timeout=TIMEOUT):
        """Read on to the next line that contains `wanted`, or for which it returns true."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        while True:
            try:
                line = self._unread.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                line = None
            assert line is not None, f"no line with {wanted!r} in {self.seen[-20:]}"
            if wanted(line) if callable(wanted) else wanted in line:
                return line


class Running:
    """A command in the background, with `stdout` and `stderr` as `Lines`. Killed on leaving."""

    def __init__(self, process):
        self.process = process
        self.stdout = Lines(process.stdout)
        self.stderr = Lines(process.stderr)

    def wait(self, timeout=TIMEOUT):
        """The exit code, once all of the output has been collected."""
        code = self.process.wait(timeout)
        self.stdout.reader.join(timeout)
        self.stderr.reader.join(timeout)
        return code

    def stop(self, signal):
        """Send a signal, and return the exit code."""
        self.process.send_signal(signal)
        return self.wait()

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.process.kill()
        self.wait()
        if error is not None:
            error.add_note(f"stderr: {self.stderr.seen[-20:]}")


def start(program, *arguments, url=None, env=None, stdin=subprocess.DEVNULL):
    return Running(
        subprocess.Popen(
            command_line(program, *arguments, url=url),
            env=environment(env),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    )
