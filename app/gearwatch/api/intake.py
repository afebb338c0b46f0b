"""The way in for snapshot bodies: bounded in memory and in queue length, with threads of its own."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from gearwatch.core.errors import InvalidInputError, TooLargeError, UnavailableError, UnsupportedFormatError

MAX_BODY_BYTES = 200_000_000
MEMORY_BUDGET_BYTES = 64_000_000
MOST_WAITING = 64
THREADS = 3
STALL_S = 60

T = TypeVar("T")


class Intake:
    """Used from the event loop alone, so its counts need no lock."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(THREADS, thread_name_prefix="ingest")
        self._held_bytes = 0
        self._large_bodies = 0
        self._waiting = 0

    async def run(self, work: Callable[[], T]) -> T:
        if self._waiting >= MOST_WAITING:
            raise UnavailableError("too many snapshots are waiting to be analysed")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self.threads, work)
        finally:
            self._waiting -= 1

    async def receive_and_run(self, request: Request, work: Callable[[bytes], T]) -> T:
        """Bodies share a budget of memory. One at a time may outgrow it, so that the largest can get through."""
        chunks: list[bytes] = []
        size, is_large = 0, False
        try:
            async with asyncio.timeout(STALL_S) as stall:
                async for chunk in request.stream():
                    stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
                    check_size(size + len(chunk))
                    if not is_large and self._held_bytes + len(chunk) > MEMORY_BUDGET_BYTES:
                        if self._large_bodies:
                            raise UnavailableError("too many snapshots are arriving at once")
                        is_large, self._large_bodies, self._held_bytes = True, 1, self._held_bytes - size
                    chunks.append(chunk)
                    size += len(chunk)
                    self._held_bytes += 0 if is_large else len(chunk)
            body = b"".join(chunks)
            chunks.clear()
            return await self.run(lambda: work(body))
        except (ClientDisconnect, TimeoutError):
            raise UnavailableError(f"the body stopped arriving after {size:,} bytes") from None
        finally:
            self._large_bodies -= is_large
            self._held_bytes -= 0 if is_large else size


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLargeError(f"the body is too large: the limit is {MAX_BODY_BYTES:,} bytes")


def inflate(body: bytes, encoding: str) -> bytes:
    if encoding.lower() in ("", "identity"):
        return body
    if encoding.lower() != "gzip":
        raise UnsupportedFormatError(f"unknown Content-Encoding {encoding[:40]!r}; use gzip or none")
    inflated = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as stream:
            while block := stream.read(1 << 20):
                check_size(inflated.tell() + len(block))
                inflated.write(block)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInputError(f"the gzip body is cut off or damaged: {error}") from error
    return inflated.getvalue()
