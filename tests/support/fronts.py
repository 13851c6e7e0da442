"""Lets one test, written in the blocking style, run on the asyncio front too."""

import asyncio
import inspect
import threading

import amqfast.aio


class LoopThread:
    """An event loop beside the test. `connect` gives a connection that looks blocking."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.unhandled = []
        self.loop.set_exception_handler(lambda loop, context: self.unhandled.append(context))
        self._thread = threading.Thread(target=self.loop.run_forever, name="test-loop", daemon=True)
        self._thread.start()

    def connect(self, *arguments, **options):
        return self.call(amqfast.aio.connect, *arguments, **options)

    def call(self, function, *arguments, **options):
        for name in ("listener", "on_state"):
            if callable(options.get(name)):
                options[name] = _off_loop(options[name])

        async def run():
            result = function(*arguments, **options)
            return await result if inspect.isawaitable(result) else result

        result = asyncio.run_coroutine_threadsafe(run(), self.loop).result()
        is_front = type(result).__module__.startswith("amqfast.aio")
        return Blocking(self, result) if is_front else result

    def close(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        self.loop.close()


def _off_loop(callback):
    """A test's listener may block, and may call back into the connection."""

    async def listener(item):
        await asyncio.to_thread(callback, item)

    return listener


class Blocking:
    def __init__(self, loop_thread, wrapped):
        self._call = loop_thread.call
        self.wrapped = wrapped

    def __getattr__(self, name):
        value = getattr(self.wrapped, name)
        if not callable(value):
            return value
        return lambda *arguments, **options: self._call(value, *arguments, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._call(self.wrapped.__aexit__, *exception)

    def __iter__(self):
        iterator = aiter(self.wrapped)
        while (item := self._call(anext, iterator, None)) is not None:
            yield item

    def __repr__(self):
        return repr(self.wrapped)
