"""Worker processes to measure, on loopback or behind links of limited rate. Linux only."""

import ctypes
import os
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from commands import output_of

KEY = {"GRAPHQ_CLUSTER_KEY": secrets.token_hex(32)}


class Host(NamedTuple):
    address: str = "127.0.0.1"
    # What runs a command there.
    prefix: tuple[str, ...] = ()


class Worker(NamedTuple):
    pid: int
    address: str

    def peak_bytes(self) -> int:
        (kib,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(kib) << 10

    def cpu_seconds(self) -> float:
        # /proc counts only whole ticks.
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        return time.clock_gettime(clock.value)


@contextmanager
def workers_on(graphq: Path, hosts: list[Host]) -> Iterator[list[Worker]]:
    with ExitStack() as stack:
        workers = []
        for host in hosts:
            command = [*host.prefix, str(graphq), "worker", "--listen", f"{host.address}:0"]
            process = subprocess.Popen(command, env=os.environ | KEY, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout
            workers.append(Worker(process.pid, process.stdout.readline().split()[-1]))
        yield workers


class Switch(NamedTuple):
    """A bridge in a network namespace, with a link to each host's own."""

    namespaces: list[str]
    client: Host
    hosts: list[Host]

    def limit(self, bits_per_second: int) -> None:
        """Limits each link, both ways."""
        hub, *leaves = self.namespaces
        bucket = f"root tbf rate {bits_per_second}bit burst 64kb latency 100ms"
        for index, leaf in enumerate(leaves):
            output_of(f"tc -n {hub} qdisc replace dev port{index} {bucket}".split())
            output_of(f"tc -n {leaf} qdisc replace dev uplink {bucket}".split())


@contextmanager
def switch(count: int) -> Iterator[Switch]:
    """Needs root. The machine's own network is untouched, and nothing is left afterwards."""
    hub, *leaves = namespaces = [f"graphq-model-{os.getpid()}-{index}" for index in range(count + 1)]
    client, *hosts = (Host(f"10.0.0.{n + 1}", ("ip", "netns", "exec", it)) for n, it in enumerate(namespaces))
    steps = [f"-n {hub} link add name hub up type bridge", f"-n {hub} addr add {client.address}/24 dev hub"]
    for index, (leaf, host) in enumerate(zip(leaves, hosts, strict=True)):
        steps += [
            f"-n {hub} link add name port{index} up master hub type veth peer name uplink netns {leaf}",
            f"-n {leaf} addr add {host.address}/24 dev uplink",
            f"-n {leaf} link set dev uplink up",
        ]
    with ExitStack() as stack:
        for namespace in namespaces:
            output_of(["ip", "netns", "add", namespace])
            stack.callback(output_of, ["ip", "netns", "delete", namespace])
        for step in steps:
            output_of(["ip", *step.split()])
        yield Switch(namespaces, client, hosts)
