"""What happens to a message that the program failed to handle."""

from typing import NamedTuple


class RedeliveryPolicy(NamedTuple):
    """How often and how soon a failed message comes again. The defaults are Java's."""

    max_redeliveries: int | None = 6
    """After this many further failures it goes to the dead-letter queue. `None`: never."""
    delay: float = 1.0
    """Seconds before the first redelivery."""
    backoff: float = 1.0
    """Each later delay is this many times the one before."""
    max_delay: float = 60.0
    """Back-off grows no further than this."""
    ordered: bool = True
    """Whether the messages behind it wait too."""

    def allows(self, failures: int) -> bool:
        """Whether a message that has failed so often is delivered again."""
        return self.max_redeliveries is None or failures <= self.max_redeliveries

    def delay_after(self, failures: int) -> float:
        """Seconds to wait after a message's latest failure."""
        grown = self.delay * min(self.backoff, 1e3) ** min(failures - 1, 64)
        return min(grown, max(self.max_delay, self.delay))
