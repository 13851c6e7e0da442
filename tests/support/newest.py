"""`AMQFAST_TEST_NEWEST=all` runs every behaviour and resilience test on the newest Artemis too."""

import os

ALL_ON_NEWEST = os.environ.get("AMQFAST_TEST_NEWEST") == "all"
