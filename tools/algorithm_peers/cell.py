"""A cell of the comparison: the contenders' turns at one case, and what is kept of them."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal, NamedTuple

from .trial import Failed, Overdue, Trial, Turn

# A control is a specialist on graphq's vertex order.
Role = Literal["graphq", "specialist", "control", "library"]
# A peer that takes this many times as long as another of its role is not tried again.
OUT_OF_REACH = 1.5
# A first turn that is shorter than this says too little to rule a peer out.
SHORTEST_REACH = 0.7


class Contender(NamedTuple):
    name: str
    role: Role
    run: Callable[[Turn], Trial]


@dataclass
class Result:
    name: str
    role: Role
    seconds: list[float] = field(default_factory=list)
    memory: int | None = None
    answer: float | None = None
    passed_limit: float | None = None
    failure: str = ""

    @property
    def time(self) -> float:
        """The median, or else the limit that it passed. A failure takes for ever."""
        return median(self.seconds) if self.seconds else self.passed_limit or math.inf


@dataclass
class Cell:
    job: str
    kind: str
    graph: str
    parameters: dict[str, Any]
    threads: int
    results: list[Result]

    def best(self, role: Role) -> Result | None:
        """The fastest that finished, or else one that did not."""
        entrants = [result for result in self.results if result.role == role]
        return min(entrants, key=lambda result: (not result.seconds, result.time), default=None)

    def keep_rest_of(self, earlier: "Cell") -> None:
        """Adds the contenders that were not run this time, if they did the same work."""
        if (self.graph, self.parameters, self.threads) == (
            earlier.graph,
            earlier.parameters,
            earlier.threads,
        ):
            redone = {(result.name, result.role) for result in self.results}
            self.results += [each for each in earlier.results if (each.name, each.role) not in redone]


@dataclass(frozen=True)
class Schedule:
    trials: int
    limit: float
    patience: float
    """A contender gets no further turn once its later ones would take more than this many seconds."""

    def measure(self, contenders: list[Contender]) -> list[Result]:
        results = [Result(name, role) for name, role, _ in contenders]
        costs = [0.0] * len(contenders)
        for number in range(1 + self.trials):
            for index, (contender, result) in enumerate(zip(contenders, results, strict=True)):
                rivals = [each.time for each in results if each.role == result.role and each.seconds]
                reach = max(OUT_OF_REACH * min(rivals, default=math.inf), SHORTEST_REACH)
                # One slow turn must not rule out a specialist.
                owed = number == 1 and result.role in ("specialist", "control")
                in_reach = result.time <= reach and costs[index] <= self.patience
                if number and not (result.seconds and (owed or in_reach)):
                    continue
                started = time.perf_counter()
                self.take_turn(contender, result, Turn(number, self.limit_within(reach, result.role, number)))
                # The first turn's clock also holds the making of files and graphs.
                costs[index] += time.perf_counter() - started if number else result.time
        return results

    def limit_within(self, reach: float, role: Role, number: int) -> float:
        """Only the fastest library counts, and the others can be very slow."""
        return min(self.limit, reach) if role == "library" and not number else self.limit

    def take_turn(self, contender: Contender, result: Result, turn: Turn) -> None:
        try:
            trial = contender.run(turn)
        except Overdue:
            result.seconds, result.passed_limit = [], turn.limit
        except Failed as failure:
            result.seconds, result.failure = [], str(failure)
        else:
            if turn.first:
                result.memory, result.answer = trial.memory, trial.answer
            if turn.number == 1:
                # The first turn was cold, and its memory was being read.
                result.seconds.clear()
            result.seconds.append(trial.seconds)
