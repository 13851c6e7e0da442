"""A script that outlives its parent just long enough to kill one process and delete its files.

Arguments: the process id and the directory. The parent holds standard input open, and kills this
script when it is no longer needed.
"""

import contextlib
import os
import shutil
import signal
import sys
import threading
import time


def main(pid: str, directory: str) -> None:
    parent = os.getppid()
    pipe = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    pipe.start()
    # The pipe alone is not enough: a forked child of the parent keeps it open.
    while pipe.is_alive() and os.getppid() == parent:
        pipe.join(0.5)
    with contextlib.suppress(OSError):
        os.kill(int(pid), getattr(signal, "SIGKILL", signal.SIGTERM))
    time.sleep(0.2)  # for the dying process to let go of its files
    shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
