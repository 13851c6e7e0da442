"""The OpenWire codec: bytes to commands and messages, and back. It does no I/O."""
