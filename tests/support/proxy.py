"""A loopback TCP proxy that breaks links on demand.

    with Proxy(broker.url) as proxy:
        connection = amqfast.connect(proxy.url)
        proxy.cut()

"up" is from the client to the broker, "down" the other way. Every method has taken effect when it
returns.
"""

import asyncio
import socket
import threading
from urllib.parse import urlsplit

DIRECTIONS = ("up", "down")


class _Link:
    def __init__(self, client):
        self.client = client
        self.broker = None
        self.tasks = set()


class Proxy:
    """`accepted` counts clients, and `forwarded` bytes by direction."""

    def __init__(self, target):
        self.accepted = 0
        self.forwarded = dict.fromkeys(DIRECTIONS, 0)
        self._target = urlsplit(target)
        self._links = set()
        self._budgets = {}
        self._flowing = {direction: asyncio.Event() for direction in DIRECTIONS}
        self._listener = None
        self._placeholder = self._bind(0)
        self.port = self._placeholder.getsockname()[1]
        self.url = f"{self._target.scheme}://127.0.0.1:{self.port}"
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)
        self._thread.start()
        self.resume()

    @property
    def links(self):
        """How many links are open, ghosts included."""
        return len(self._links)

    def cut(self):
        """Close both ends of every link, dropping what is held. New links still work."""
        self._run(self._cut(self._links))

    def cut_client(self):
        """Close only the clients' ends. The broker keeps ghosts until it times out, or `cut()`."""
        self._run(self._cut(self._links, keep_broker=True))

    def cut_after(self, count, direction="up"):
        """Forward `count` more bytes that way, then cut the link that carried the last. Once."""
        self._call(self._budgets.__setitem__, direction, count)

    def hold(self, direction):
        """Stop forwarding one way, on new links too. `resume()` delivers what was held."""
        self._call(self._flowing[direction].clear)

    def silence(self):
        """Become a black hole: links stay open and new ones are accepted, but nothing passes."""
        for direction in DIRECTIONS:
            self.hold(direction)

    def refuse(self):
        """Refuse new connections. Links that exist stay."""
        self._call(self._stop_listening)

    def resume(self):
        """Undo `refuse()`, `hold()` and `silence()`."""
        self._call(self._resume)

    def retarget(self, target):
        """Send new links to another broker."""
        self._target = urlsplit(target)

    def close(self):
        if self._loop.is_closed():
            return
        self.refuse()
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._placeholder.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _call(self, function, *arguments):
        async def call():
            function(*arguments)

        self._run(call())

    @staticmethod
    def _bind(port):
        # The placeholder never listens: it keeps the port ours while connections are refused.
        bound = socket.socket()
        option = getattr(socket, "SO_REUSEPORT", socket.SO_REUSEADDR)
        bound.setsockopt(socket.SOL_SOCKET, option, 1)
        bound.bind(("127.0.0.1", port))
        bound.setblocking(False)
        return bound

    def _resume(self):
        for flowing in self._flowing.values():
            flowing.set()
        if self._listener is None:
            self._listener = self._bind(self.port)
            self._listener.listen(128)
            self._loop.add_reader(self._listener, self._accept)

    def _stop_listening(self):
        if self._listener is not None:
            self._loop.remove_reader(self._listener)
            self._listener.close()
            self._listener = None

    def _accept(self):
        try:
            client, _ = self._listener.accept()
        except OSError:  # the client has given up already
            return
        link = _Link(client)
        self._links.add(link)
        self.accepted += 1
        self._spawn(link, self._dial(link))

    def _spawn(self, link, work):
        link.tasks.add(self._loop.create_task(work))

    async def _dial(self, link):
        try:
            link.broker = socket.socket()
            for end in (link.client, link.broker):
                end.setblocking(False)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._loop.sock_connect(link.broker, ("127.0.0.1", self._target.port))
        except OSError:
            await self._cut([link])
        else:
            self._spawn(link, self._pump(link, "up", link.client, link.broker))
            self._spawn(link, self._pump(link, "down", link.broker, link.client))

    async def _pump(self, link, direction, source, sink):
        while True:
            try:
                data = await self._loop.sock_recv(source, 65536)
            except OSError:
                data = b""
            await self._flowing[direction].wait()
            if not data:
                break
            budget = self._budgets.pop(direction, None)
            last = budget is not None and budget <= len(data)
            if last:
                data = data[:budget]
            elif budget is not None:
                self._budgets[direction] = budget - len(data)
            self.forwarded[direction] += len(data)
            try:
                await self._loop.sock_sendall(sink, data)
            except OSError:
                return  # the other pump forwards what that end last said, then cuts
            if last:
                break
        await self._cut([link])

    async def _cut(self, links, keep_broker=False):
        for link in list(links):
            others = link.tasks - {asyncio.current_task()}
            for task in others:
                task.cancel()
            if others:
                await asyncio.wait(others)
            link.client.close()
            if keep_broker and link.broker is not None:
                self._spawn(link, self._haunt(link))
                continue
            if link.broker is not None:
                link.broker.close()
            self._links.discard(link)

    async def _haunt(self, link):
        try:
            while await self._loop.sock_recv(link.broker, 65536):
                pass
        except OSError:
            pass  # a reset ends a ghost as a close does
        await self._cut([link])
