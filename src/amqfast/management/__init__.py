"""Management by messages, and a reader for the durable subscriptions in a JDBC store."""
