"""Qpid Proton's event interface, over AMQP 1.0. Non-persistent messages go pre-settled."""

from proton import Message
from proton.handlers import MessagingHandler, TransactionHandler
from proton.reactor import AtMostOnce, Container

from bench.drivers.job import Tally, serve


class Action(MessagingHandler):
    def __init__(self, job):
        super().__init__(prefetch=1000)
        self.job, self.body, self.fixed = job, job.body(), job.fixed_properties()

    def on_start(self, event):
        self.container = event.container
        self.connection = self.container.connect(self.job.url, reconnect=False)

    def finish(self, checksum=0):
        self.job.stop(checksum)
        self.connection.close()


class Drain(Action):
    def on_connection_opened(self, event):
        self.tally = Tally(self.job.count, self.finish)
        self.job.start()
        self.container.create_receiver(self.connection, self.job.destination, options=AtMostOnce())

    def on_message(self, event):
        self.tally.add(len(event.message.body) + event.message.properties["seq"])


class Send(Action):
    def on_connection_opened(self, event):
        self.sent = 0
        self.container.create_sender(self.connection, self.job.destination, options=AtMostOnce())

    def on_link_opened(self, event):
        self.job.start()

    def on_sendable(self, event):
        sender, message = event.sender, Message(self.body)
        while sender.credit and self.sent < self.job.count:
            message.properties = self.fixed | {"seq": self.sent}
            sender.send(message)
            self.sent += 1
            if self.sent == self.job.count:
                sender.close()  # answered only after every send before it

    def on_link_closed(self, event):
        self.finish()


class SendMany(Action, TransactionHandler):
    def on_connection_opened(self, event):
        self.sender = self.container.create_sender(self.connection, self.job.destination)
        self.batches = self.job.batches()
        self.job.start()
        self.on_transaction_committed(event)

    def on_transaction_declared(self, event):
        self.transaction, self.unsettled = event.transaction, len(self.batch)
        message = Message(self.body, durable=True)
        message.properties = self.fixed | {"seq": self.batch.start}
        for _ in self.batch:
            self.transaction.send(self.sender, message)

    def on_settled(self, event):
        # The commit travels on a link of its own, and could overtake sends that wait for credit.
        self.unsettled -= 1
        if not self.unsettled:
            self.transaction.commit()

    def on_transaction_committed(self, event):
        if batch := next(self.batches, None):
            self.batch = batch
            self.container.declare_transaction(self.connection, handler=self)
        else:
            self.finish()


class Request(Action):
    def on_connection_opened(self, event):
        self.trips = enumerate(self.job.round_trips())
        create = self.container
        self.sender = create.create_sender(
            self.connection, self.job.destination, options=AtMostOnce()
        )
        self.replies = create.create_receiver(self.connection, dynamic=True, options=AtMostOnce())

    def on_link_opened(self, event):
        if event.receiver:
            self.ask()

    def on_message(self, event):
        self.add(len(event.message.body))
        self.ask()

    def ask(self):
        number, self.add = next(self.trips, (None, None))
        if self.add:
            address = self.replies.remote_source.address
            self.sender.send(Message(self.body, reply_to=address, correlation_id=str(number)))
        else:
            self.connection.close()


ACTIONS = {"drain": Drain, "send": Send, "send_many": SendMany, "request": Request}

if __name__ == "__main__":
    serve(lambda job: Container(ACTIONS[job.action](job)).run())
