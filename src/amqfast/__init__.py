"""A native OpenWire client for Apache ActiveMQ Classic and Artemis."""
