"""Send what lies in the outbox, oldest first, and back off while the service cannot take it."""

import logging
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from gearwatch.edge.outbox import Outbox, Waiting
from gearwatch.edge.uplink import Reply, Uplink
from gearwatch.formats.readers import media_type_of

POLL_S = 1.0
FIRST_WAIT_S, LONGEST_WAIT_S, LONGEST_RETRY_AFTER_S = 1.0, 300.0, 3600.0
ATTEMPTS_IN_ONE_PASS = 5

logger = logging.getLogger(__name__)


@dataclass
class Pusher:
    """`counts` has how many files were acknowledged and refused."""

    outbox: Outbox
    uplink: Uplink
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    counts: Counter[str] = field(default_factory=Counter)
    _failures_in_a_row: int = 0
    _own_failures: Counter[Waiting] = field(default_factory=Counter)

    def watch(self) -> None:
        """Never returns."""
        while True:
            settled, _ = self.outbox.scan(self.clock())
            self.sleep(self._send_all(settled) or POLL_S)

    def drain(self) -> int:
        """Send what is there now, with a few retries. Returns how many files are still waiting."""
        settled, unsettled = self.outbox.scan(self.clock())
        if unsettled:
            self.sleep(self.outbox.settle_s)
            settled, unsettled = self.outbox.scan(self.clock())
        while (wait_s := self._send_all(settled)) and self._failures_in_a_row < ATTEMPTS_IN_ONE_PASS:
            self.sleep(wait_s)
            settled, _ = self.outbox.scan(self.clock())
        return sum(map(len, self.outbox.scan(self.clock())))

    def _send_all(self, settled: list[Waiting]) -> float:
        """Stops at the first failure, and returns how long to wait before trying again; 0 if there was none."""
        for waiting in sorted(settled, key=self._own_failures.__getitem__):
            try:
                reply = self._send(waiting)
            except OSError as error:
                reply = Reply("retry", f"{error.strerror}: {error.filename}")
                self._own_failures[waiting] += 1
            if reply and reply.verdict == "retry":
                if reply.status == 500:  # perhaps this file's doing, so it must not hold up the others
                    self._own_failures[waiting] += 1
                wait_s = max(self._back_off(), min(reply.retry_after_s, LONGEST_RETRY_AFTER_S))
                logger.warning("%s is kept, for another try in %.0f s: %s", waiting.path.name, wait_s, reply.detail)
                return wait_s
            self._failures_in_a_row = 0
            del self._own_failures[waiting]
        return 0.0

    def _send(self, waiting: Waiting) -> Reply | None:
        """None if the file changed meanwhile. It then stays, to settle again."""
        body = waiting.path.read_bytes()
        if not waiting.is_unchanged():
            return None
        reply = self.uplink.post(body, media_type=media_type_of(waiting.path), captured_at=waiting.captured_at)
        if reply.verdict == "retry":
            return reply
        if not waiting.is_unchanged():
            logger.warning(
                "%s changed while it was sent: its writer pauses for longer than --settle-s", waiting.path.name
            )
            return None
        if reply.verdict == "acknowledged":
            self.outbox.acknowledge(waiting)
            logger.info("%s is stored: %s", waiting.path.name, reply.detail)
        else:
            self.outbox.refuse(waiting, reply.detail)
            logger.warning("%s is refused, and set aside: %s", waiting.path.name, reply.detail)
        self.counts[reply.verdict] += 1
        return reply

    def _back_off(self) -> float:
        """Doubles each time. The jitter keeps a plant's boxes from all coming back at once."""
        self._failures_in_a_row += 1
        longest_s = min(FIRST_WAIT_S * 2.0 ** min(self._failures_in_a_row - 1, 20), LONGEST_WAIT_S)
        return random.uniform(0.75 * longest_s, longest_s)
