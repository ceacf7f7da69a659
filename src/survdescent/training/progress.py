"""How far a training job is, as plain lines that read well in a terminal and in a cluster's log."""

import time
from datetime import timedelta


class Progress:
    """Prints after 10 seconds, then less and less often, but at least every 5 minutes."""

    def __init__(self, label: str, member_epochs: int, may_stop_early: bool) -> None:
        self.label, self.total = label, member_epochs
        self.bound = "at most" if may_stop_early else "about"
        self.started = time.monotonic()
        self.next_line = 10.0

    def __call__(self, behind: int, ran: int) -> None:
        elapsed = time.monotonic() - self.started
        if elapsed >= self.next_line:
            self.next_line = elapsed + min(max(10.0, elapsed / 4), 300.0)
            left = timedelta(seconds=round(elapsed / ran * (self.total - behind)))
            print(f"{self.label}: {behind / self.total:.0%} done, {self.bound} {left} left", flush=True)
