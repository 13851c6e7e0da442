"""stomp.py."""

import socket
from queue import SimpleQueue

import stomp

from bench.drivers.job import Tally, serve
from bench.drivers.stomp_frames import REPLY_QUEUE, weigh_advisory, weigh_message


class Connection(stomp.Connection12):
    def __init__(self, job):
        # Without a content length, the broker makes a text message.
        super().__init__([(job.host, job.port)], auto_content_length=False)
        self.results = SimpleQueue()
        self.listener = stomp.ConnectionListener()
        self.listener.on_receipt = self.results.put
        self.set_listener("bench", self.listener)
        self.connect(wait=True)
        self.transport.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def tally(self, count, weigh):
        tally = Tally(count, self.results.put)
        self.listener.on_message = lambda frame: tally.add(weigh(frame))

    def confirmed(self, command, *arguments):
        command(*arguments, receipt="done")
        self.results.get()


def replay(job, conn):
    conn.tally(job.count, weigh_advisory)
    conn.confirmed(conn.subscribe, f"/topic/{job.destination}", "1")
    job.start()
    job.stop(conn.results.get())


def drain(job, conn):
    conn.tally(job.count, weigh_message)
    job.start()
    conn.subscribe(f"/queue/{job.destination}", "1")
    if hasattr(socket, "TCP_QUICKACK"):  # or the broker's Nagle algorithm waits 40 ms for us
        conn.transport.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    job.stop(conn.results.get())


def send(job, conn):
    queue, body, fixed = f"/queue/{job.destination}", job.body(), job.fixed_properties()
    job.start()
    for seq in range(job.count):
        conn.send(queue, body, headers=fixed | {"seq": seq})
    conn.confirmed(conn.subscribe, REPLY_QUEUE, "1")  # answered only after every send before it
    job.stop()


def send_many(job, conn):
    queue, body = f"/queue/{job.destination}", job.body()
    fixed = job.fixed_properties() | {"persistent": "true"}
    job.start()
    for batch in job.batches():
        transaction = conn.begin()
        headers = fixed | {"seq": batch.start, "transaction": transaction}
        for _ in batch:
            conn.send(queue, body, headers=headers)
        conn.confirmed(conn.commit, transaction)
    job.stop()


def request(job, conn):
    queue, body = f"/queue/{job.destination}", job.body()
    conn.listener.on_message = conn.results.put
    conn.confirmed(conn.subscribe, REPLY_QUEUE, "1")
    for number, add in enumerate(job.round_trips()):
        conn.send(queue, body, headers={"reply-to": REPLY_QUEUE, "correlation-id": number})
        add(len(conn.results.get().body))


def run(job):
    conn = Connection(job)
    globals()[job.action](job, conn)
    conn.disconnect()


if __name__ == "__main__":
    serve(run)
