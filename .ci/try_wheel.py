"""The main job on an installed wheel, with no torch and no checkout: serve, register, post, read the plan."""

import os
import socket
import subprocess
import tempfile
import time
from importlib.util import find_spec

import httpx
import numpy as np

assert find_spec("torch") is None
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]

with tempfile.TemporaryDirectory() as folder:
    env = os.environ | {"GEARWATCH_DATA_DIR": folder, "GEARWATCH_DATABASE_URL": ""}
    subprocess.run(["gearwatch", "--help"], check=True, stdout=subprocess.DEVNULL)
    key = subprocess.check_output(["gearwatch", "keys", "create", "--role", "admin"], env=env, text=True).strip()
    server = subprocess.Popen(["gearwatch", "serve", "--port", str(port)], env=env)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {key}"})
    try:
        for _ in range(300):
            try:
                client.get("/readyz").raise_for_status()
                break
            except httpx.TransportError:
                time.sleep(0.1)
        gearbox = {"channels": ["a", "b", "c", "d"], "speed_rpm": 1000, "baseline_snapshots": 10}
        client.put("/v1/gearboxes/box", json=gearbox).raise_for_status()
        rng = np.random.default_rng(0)
        for hour in range(15):
            facts = {"captured_at": f"2024-01-05T{hour:02}:00:00Z", "sample_rate_hz": 20_000, "unit": "g"}
            body = rng.normal(size=(20_000, 4)).astype("<f4").tobytes()
            reply = client.post("/v1/gearboxes/box/snapshots", params=facts, content=body).raise_for_status()
        assert reply.json()["state"] == "healthy", reply.text
        assert client.get("/v1/gearboxes/box/recommendation").json()["action"] == "none"
        assert "<form" in client.get("/", follow_redirects=True).text
    finally:
        server.terminate()
        server.wait()
print("The wheel works without torch.")
