"""Requests that the broker itself answers with a message, for advisories and management."""
