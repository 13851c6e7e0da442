"""The blocking front. Its names are exported by `amqfast` itself."""
