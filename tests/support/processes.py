"""The real `gearwatch` command, as a user runs it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

GEARWATCH = str(Path(sys.executable).with_name("gearwatch"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, *, seconds=90):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GEARWATCH_")}
    return inherited | {f"GEARWATCH_{name.upper()}": str(value) for name, value in settings.items()}


def gearwatch(*arguments, env, check=True):
    result = subprocess.run([GEARWATCH, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 or not check, result.stderr
    return result


def admin_key(env):
    return gearwatch("keys", "create", "--role", "admin", env=env).stdout.strip()


class Server:
    """`gearwatch serve` on loopback. It keeps its port when it is started again."""

    def __init__(self, env, *arguments, command="serve"):
        self.env, self.port, self.process = env, free_port(), None
        self.command = [GEARWATCH, command, "--port", str(self.port), *arguments]
        self.url = f"http://127.0.0.1:{self.port}"
        self.output = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115

    def launch(self):
        self.process = subprocess.Popen(
            self.command, env=self.env, stdout=self.output, stderr=self.output, start_new_session=True
        )
        return self

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/readyz", verify=False, trust_env=False).status_code == 200

        wait_for(ready)
        return self

    def client(self, key):
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    @property
    def log(self):
        return Path(self.output.name).read_text()

    def __enter__(self):
        return (self if self.process else self.launch()).wait_until_ready()

    def __exit__(self, *_):
        self.kill()
        self.output.close()
