"""`python -m amqfast`."""

from amqfast.cli import main

main()
