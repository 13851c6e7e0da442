"""Shows the broker that we are alive, and notices when it isn't."""

from collections.abc import Callable

from amqfast._core.hub import Hub, Request
from amqfast._core.link import Link
from amqfast._core.timers import Timers
from amqfast._wire.structures import ConnectionControl, KeepAliveInfo


class KeepAlive:
    def __init__(
        self, hub: Hub, timers: Timers, link: Link, on_silence: Callable[[Exception], None]
    ) -> None:
        self._hub = hub
        self._timers = timers
        self._link = link
        self._on_silence = on_silence
        self._interval = link.inactivity / 3
        self._last_check = self._listening_since = timers.clock()
        self._stall = (0.0, 0.0)  # when it ended, and how long it was
        self._timer = timers.after(self._interval / 2, self._check)
        if not link.inactivity:
            self.stop()

    def stop(self) -> None:
        self._timer.cancel()

    def own_fault(self) -> str:
        """Why the broker may have hung up, if this process kept us from writing to it."""
        now, limit = self._timers.clock(), self._link.inactivity
        ended, length = max(self._stall, (now, now - self._last_check), key=lambda stall: stall[1])
        if not limit or length < limit or now - ended > limit:
            return ""
        return (
            f"; the event loop was blocked or the process was suspended for {length:.1f} s,"
            " so no keep-alive went out"
        )

    def _check(self) -> None:
        link, now = self._link, self._timers.clock()
        if now - self._last_check > 2 * self._interval:
            # The silence may be of our own making, so the broker gets a fresh chance.
            self._stall = (now, now - self._last_check)
            self._listening_since = now
        self._last_check = now
        silence = now - max(link.last_read, self._listening_since)
        if silence >= link.inactivity:
            self._on_silence(TimeoutError(f"the broker sent nothing for {silence:.1f} s"))
            return
        if silence >= self._interval * 1.5:
            # Artemis sends keep-alives rarely and answers none, but both kinds answer this.
            self._hub.submit(_Probe(ConnectionControl(fault_tolerant=True)))
        elif now - link.last_write >= self._interval:
            self._hub.emit(KeepAliveInfo())
        self._timer = self._timers.after(self._interval / 2, self._check)


class _Probe(Request):
    def survives_link(self) -> bool:
        return False
