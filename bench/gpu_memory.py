"""Changes gpustr.gpu_memory for a while, and says how much of an index is resident."""

import contextlib
import os
import signal
import time
from collections.abc import Iterator

from postgres import run


def change(statement: str) -> None:
    """New sessions have the setting once the postmaster has reloaded."""
    run(f"ALTER SYSTEM {statement}; SELECT pg_reload_conf()")
    time.sleep(0.5)


@contextlib.contextmanager
def limited_to(size: int) -> Iterator[None]:
    before = run("SHOW gpustr.gpu_memory")
    change(f"SET gpustr.gpu_memory = '{max(size // 2**20, 1)}MB'")
    try:
        yield
    finally:
        change(f"SET gpustr.gpu_memory = '{before}'")


def start_empty() -> None:
    """Ends the GPU server, so that the next one fills the card under the limit as it is now."""
    os.kill(int(run("SELECT max(server_pid) FROM gpustr_devices")), signal.SIGKILL)
    time.sleep(1)


def of_card() -> int:
    return int(run("SELECT max(memory_bytes) FROM gpustr_devices"))


def residency(indexes: list[str]) -> str:
    share, size = run(
        "SELECT sum(resident_entries) / greatest(sum(entries), 1), sum(bytes)"
        f" FROM unnest('{{{','.join(indexes)}}}'::regclass[]) name, gpustr_residency(name)"
    ).split("|")
    return f"{float(share):.0%} of the entries are resident, in {int(size) / 1e9:.2f} GB"
