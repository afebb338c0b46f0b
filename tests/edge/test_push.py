import gzip
import os
from datetime import UTC

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

from gearwatch.cli.main import main
from gearwatch.edge.outbox import Outbox
from gearwatch.edge.push import Pusher
from gearwatch.edge.uplink import Uplink

FIRST, SECOND = "20240105_100000.csv", "20240105_100500.csv"


def stored(status=201):
    return httpx.Response(status, json={"state": "healthy", "action": "none"})


class Box:
    """An edge box with its own clock, and a service that answers from a script and then stores everything."""

    def __init__(self, folder):
        self.folder, self.now, self.waits, self.requests, self.script = folder, 1e9, [], [], []
        self.while_asleep = lambda: None

    def write(self, name, content=b"0.1,0.2\n", age_s=60):
        (self.folder / name).write_bytes(content)
        os.utime(self.folder / name, (self.now - age_s, self.now - age_s))

    def answer(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else stored()
        if isinstance(step, Exception):
            raise step
        return step(request) if callable(step) else step

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.now += seconds
        self.while_asleep()

    def pusher(self, zone=UTC, **options):
        client = httpx.Client(base_url="http://service.test/plant", transport=httpx.MockTransport(self.answer))
        outbox = Outbox(self.folder, zone=zone, settle_s=5, **options)
        return Pusher(outbox, Uplink(client, "mill-1", {"unit": "g"}), lambda: self.now, self.sleep)

    def files(self):
        return sorted(path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*") if path.is_file())

    def times_sent(self):
        return [request.url.params["captured_at"][11:16] for request in self.requests]


@pytest.fixture
def box(tmp_path):
    return Box(tmp_path)


def test_files_go_oldest_first_and_are_kept_aside_once_acknowledged(box):
    box.write(f"a_{SECOND}")
    box.write(f"b_{FIRST}")
    box.script = [stored(201), stored(200)]
    assert box.pusher().drain() == 0
    assert box.times_sent() == ["10:00", "10:05"]
    assert box.requests[0].url.path == "/plant/v1/gearboxes/mill-1/snapshots"
    assert box.requests[0].url.params["unit"] == "g"
    assert box.requests[0].headers["content-type"] == "text/csv"
    assert box.files() == [f"sent/a_{SECOND}", f"sent/b_{FIRST}"]


def test_files_are_deleted_only_on_request_and_only_once_stored(box):
    box.write(FIRST)
    box.write(SECOND)
    box.script = [stored(), httpx.Response(422)]
    box.pusher(delete_sent=True).drain()
    assert box.files() == [f"refused/{SECOND}", f"refused/{SECOND}.reason"]


def test_a_second_file_of_the_same_name_overwrites_nothing(box):
    for content in (b"1", b"2"):
        box.write(FIRST, content)
        box.pusher().drain()
    assert sorted(path.read_bytes() for path in (box.folder / "sent").iterdir()) == [b"1", b"2"]


@pytest.mark.parametrize("status", [400, 409, 413, 415, 422])
def test_a_refused_file_is_set_aside_with_the_reason_and_the_next_is_sent(box, status):
    box.write(FIRST)
    box.write(SECOND)
    box.script = [httpx.Response(status, json={"detail": "three channels"})]
    box.pusher().drain()
    assert (box.folder / "refused" / f"{FIRST}.reason").read_text() == f"{status}: three channels\n"
    assert f"sent/{SECOND}" in box.files()


@pytest.mark.parametrize(
    "failure",
    [
        *(httpx.Response(status) for status in (302, 401, 404, 429, 502, 503)),
        httpx.Response(200, text="<html>Sign in to the guest network</html>"),
        httpx.ReadTimeout("timed out"),
    ],
)
def test_anything_else_keeps_the_file_and_is_retried_ever_more_slowly(box, failure):
    box.write(FIRST)
    box.script = [failure] * 5
    assert box.pusher().drain() == 1
    assert box.files() == [FIRST]
    assert len(box.waits) == 4
    assert box.waits == sorted(set(box.waits))


def test_retry_after_is_obeyed_and_the_order_holds_through_an_outage(box):
    box.write(FIRST)
    box.write(SECOND)
    box.script = [httpx.Response(503, headers={"Retry-After": "40"})]
    assert box.pusher().drain() == 0
    assert box.waits == [40]
    assert box.times_sent() == ["10:00", "10:00", "10:05"]


def test_a_file_that_always_fails_does_not_hold_up_the_rest(box):
    box.write(FIRST, b"odd")
    box.write(SECOND)
    box.script = [lambda request: httpx.Response(500) if request.content == b"odd" else stored()] * 20
    assert box.pusher().drain() == 1
    assert box.files() == [FIRST, f"sent/{SECOND}"]


@pytest.mark.parametrize("age_s", [0, -3600], ids=["same clock", "the writer's clock is ahead"])
def test_a_growing_file_is_sent_only_when_it_has_settled(box, age_s):
    def grow():
        if len(box.waits) < 8:
            box.write(FIRST, b"x" * len(box.waits), age_s=age_s)
        if len(box.waits) > 20:
            raise KeyboardInterrupt

    box.while_asleep = grow
    with pytest.raises(KeyboardInterrupt):
        box.pusher().watch()
    assert [request.content for request in box.requests] == [b"x" * 7]


def test_a_file_that_grows_while_it_is_sent_is_not_put_away(box):
    box.write(FIRST)
    box.script = [lambda _: box.write(FIRST, b"longer than before", age_s=0) or stored()]
    assert box.pusher(delete_sent=True).drain() == 1


def test_unfinished_hidden_and_untimed_files_are_left_alone(box, caplog):
    names = [f".{FIRST}", FIRST, f"{SECOND}.part", "notes.txt"]
    for name in names:
        box.write(name)
    box.pusher(zone=None).drain()
    assert (box.requests, box.files()) == ([], names)
    assert caplog.text.count("has no time zone") == 1


def test_only_bodies_that_shrink_are_compressed(box):
    text, noise = b"0.125,0.250\n" * 1000, np.random.default_rng(0).bytes(10_000)
    box.write(FIRST, text)
    box.write("20240105_100500.flac", noise)
    box.pusher().drain()
    assert [request.headers.get("content-encoding") for request in box.requests] == ["gzip", None]
    assert (gzip.decompress(box.requests[0].content), box.requests[1].content) == (text, noise)


@pytest.mark.parametrize(
    ("key", "options", "cause"),
    [
        ("", [], "GEARWATCH_KEY"),
        ("k", ["--url", "service.test"], "http://"),
        ("k", ["--unit", "furlongs"], "unknown unit"),
        ("k", ["--zone", "Mars/Olympus"], "unknown time zone"),
        ("k", ["--gearbox", "a/b"], "gearbox id"),
    ],
)
def test_a_slip_on_the_command_line_is_named_before_anything_is_sent(tmp_path, key, options, cause):
    command = ["push", str(tmp_path), "--url", "http://service.test", "--gearbox", "mill-1", "--once", *options]
    result = CliRunner().invoke(main, command, env={"GEARWATCH_KEY": key})
    assert result.exit_code != 0
    assert cause in result.stderr
