"""Timing Holdback beside its peers: alternating runs, medians, and the same answer."""

import ctypes
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 3
PATIENCE_SECONDS = 10  # a side stops repeating once it has used this much


@dataclass
class Side:
    name: str
    run: Callable[[], Any]
    answer: Callable[[Any], Any] | None = None  # what to compare, from what `run` returned
    share: float = 1  # a slow side does only this part of the job, and its time is scaled up
    times: list[float] = field(default_factory=list)
    peak_megabytes: float = 0
    returned: Any = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.times) / self.share


@dataclass
class Race:
    title: str
    ours: Side
    peers: list[Side] = field(default_factory=list)
    # Times as fast as a named peer, or as the fastest.
    targets: dict[str, float] = field(default_factory=lambda: {"fastest": 2})
    tolerance: float = 1e-5  # between the answers
    native_seconds: Callable[[], float] | None = None  # the same job through the C API
    ratio_from_c: bool = False
    remark: Callable[[Any], str] = lambda _: ""


def resident_megabytes(kind: str) -> float:
    return int(re.findall(rf"{kind}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(side: Side) -> None:
    side.returned = None
    ctypes.CDLL(None).malloc_trim(0)
    time.sleep(0.05)  # lets the last side's spinning threads go to sleep
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes("VmRSS")
    elapsed: list[float] = []
    while sum(elapsed) < 0.2:
        side.returned = None
        start = time.perf_counter()
        side.returned = side.run()
        elapsed.append(time.perf_counter() - start)
    side.times.append(statistics.median(elapsed))
    side.peak_megabytes = max(side.peak_megabytes, resident_megabytes("VmHWM") - before)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def verdicts(race: Race, ours: float) -> list[str]:
    by_name = {peer.name: peer for peer in race.peers}
    if race.peers:
        by_name["fastest"] = min(race.peers, key=lambda peer: peer.seconds)
    ratios = {name: by_name[name].seconds / ours for name in race.targets}
    return [
        f"{ratios[name]:.1f}x {by_name[name].name}, target {target:g}x"
        + ("" if ratios[name] >= target else " **missed**")
        for name, target in race.targets.items()
    ]


HEADING = (
    "| job | Holdback | from C | peers | ratio | peak memory: ours, fastest peer's |\n"
    "| --- | --- | --- | --- | --- | --- |"
)


def run(race: Race) -> str:
    """One row of the table."""
    native = []
    for _ in range(ROUNDS):
        for side in [race.ours, *race.peers]:
            if sum(side.times) < PATIENCE_SECONDS:
                measure(side)
        if race.native_seconds:
            native.append(race.native_seconds())

    assert race.ours.answer
    ours = race.ours.answer(race.ours.returned)
    for peer in race.peers:
        theirs = peer.answer(peer.returned) if peer.answer else ours
        if not np.allclose(ours, theirs, rtol=0, atol=race.tolerance):
            raise SystemExit(f"{race.title}: Holdback gives {ours} but {peer.name} gives {theirs}")

    peers = sorted(race.peers, key=lambda peer: peer.seconds)
    cells = [
        race.title + race.remark(ours),
        duration(race.ours.seconds),
        duration(statistics.median(native)) if native else "",
        ", ".join(f"{peer.name} {duration(peer.seconds)}" for peer in peers),
        "; ".join(
            verdicts(race, statistics.median(native) if race.ratio_from_c else race.ours.seconds)
        ),
        ", ".join(f"{side.peak_megabytes:.0f} MB" for side in [race.ours, *peers[:1]]),
    ]
    return f"| {' | '.join(cells)} |"
