"""The protocol without I/O: state, operations, failover and timers."""
