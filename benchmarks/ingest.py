"""One client posting snapshots: against the floor, in other formats, and at other sizes."""

import io
import json
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import orjson
import pyarrow.csv
import soundfile

from benchmarks.rig import RATE_HZ, RAW, SPEC, Client, floor, in_turns, report, service, simulated
from gearwatch.core.arrays import Floats

ONE_THREAD = pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True)
WARM_UP, TIMED = range(80), range(80, 380)


def _poster(client: Client, gearbox: str, bodies: list[bytes], media_type: str = RAW) -> Callable[[int], bytes]:
    return lambda number: client.post(gearbox, number, bodies[number % len(bodies)], media_type)


def usual_snapshot() -> None:
    healthy = [simulated(k).tobytes() for k in range(TIMED.stop)]
    degrading = [simulated(k, severity=0.5 + k / 1500 if k >= 50 else 0).tobytes() for k in range(TIMED.stop)]
    with service() as (client, _), floor() as bare:
        works = {"floor": lambda number: bare.call("POST", "/", healthy[number], RAW)}
        for name, bodies in (("healthy", healthy), ("degrading", degrading)):
            client.register(name)
            works[name] = _poster(client, name, bodies)
        in_turns(works, WARM_UP)
        times = in_turns(works, TIMED)
        for name, ms in times.items():
            state = "" if name == "floor" else json.loads(client.call("GET", f"/v1/gearboxes/{name}/health"))["state"]
            median, mean = np.median(ms) / np.median(times["floor"]), ms.mean() / times["floor"].mean()
            report(
                f"4 x 20,000 float32, {name}",
                f"{np.median(ms):5.2f} ms  {median:.2f} x floor ({mean:.2f} by means) {state}",
            )


def _as_wav(samples: Floats) -> bytes:
    content = io.BytesIO()
    soundfile.write(content, samples, RATE_HZ, "FLOAT", format="WAV")
    return content.getvalue()


def _as_csv(samples: Floats) -> bytes:
    content = io.BytesIO()
    np.savetxt(content, samples, fmt="%.7g", delimiter=",")
    return content.getvalue()


def other_formats() -> None:
    encodings: dict[str, tuple[Callable[[Floats], bytes], Callable[[bytes], object]]] = {
        "application/json": (lambda x: orjson.dumps({"channels": x.T.tolist()}), orjson.loads),
        "audio/wav": (_as_wav, lambda body: soundfile.read(io.BytesIO(body), dtype="float32")),
        "text/csv": (_as_csv, lambda body: pyarrow.csv.read_csv(io.BytesIO(body), ONE_THREAD)),
    }
    snapshots = [simulated(k) for k in range(23)]
    with service() as (client, _):
        client.register("raw")
        works: dict[str, Callable[[int], object]] = {RAW: _poster(client, "raw", [x.tobytes() for x in snapshots])}
        for media_type, (encode, parse) in encodings.items():
            gearbox, bodies = media_type.replace("/", "-"), [encode(x) for x in snapshots]
            client.register(gearbox)
            works[media_type] = _poster(client, gearbox, bodies, media_type)
            works[f"parse {media_type}"] = partial(lambda parse, body, _: parse(body), parse, bodies[0])
        in_turns(works, range(50))
        ms = {name: np.median(times) for name, times in in_turns(works, range(50, 150)).items()}
    for media_type in encodings:
        allowed = 2 * ms[RAW] + ms[f"parse {media_type}"]
        report(media_type, f"{ms[media_type]:5.1f} ms  {ms[media_type] / allowed:.2f} x (2 x float32 + bare parse)")


def other_sizes() -> None:
    shapes = [(4, 20_000), (4, 20_011), (16, 20_000), (4, 200_000), (1, 2_000)]
    with service() as (client, _):
        works: dict[str, Callable[[int], object]] = {}
        for channels, length in shapes:
            name, spec = f"{channels}x{length}", SPEC | {"channels": [f"s{k}" for k in range(channels)]}
            client.register(name, spec)
            works[name] = _poster(client, name, [simulated(k, spec=spec, samples=length).tobytes() for k in range(23)])
        in_turns(works, range(50))
        ms = [np.median(times) for times in in_turns(works, range(50, 110)).values()]
    work = [channels * length * math.log(length) for channels, length in shapes]
    for (channels, length), time, size in zip(shapes, ms, work, strict=True):
        report(
            f"{channels} x {length:,}",
            f"{time:5.1f} ms  {time / ms[0]:.2f} x the usual; n log n is {size / work[0]:.2f} x",
        )
