"""Whether the time to index stays in proportion when a recording has very many of something."""

from typing import NamedTuple

from figures import Failure, Row, Rows, Target, duration, guarded, instructions, ratio
from inputs import Bench, Trace, say
from timing import best, elapsed, output

FACTOR = 4
MOST_GROWTH = 5  # in proportion, with a quarter more for noise and for B-trees
TURNS = 100_000


class Shape(NamedTuple):
    """The arguments of bench/crowd, and None for what stays small at both sizes."""

    name: str
    threads: int | None = None
    cpus: int | None = None
    mappings: int | None = None
    errors_per_turn: int = 0


SHAPES = [
    Shape("4 threads and CPUs"),
    Shape("10,000 threads", threads=10_000),
    Shape("128 CPUs", threads=128, cpus=128),
    Shape("5,000 mappings", mappings=5000),
    Shape("a million errors", errors_per_turn=10),
]


def crowd(bench: Bench, shape: Shape, divisor: int) -> Trace:
    """A trace with the turns, and whatever it has many of, divided by `divisor`."""
    turns = round(TURNS * bench.scale) // divisor
    counts = [n // divisor if n else 4 for n in (shape.threads, shape.cpus, shape.mappings)]
    arguments = [str(number) for number in (turns, *counts, shape.errors_per_turn)]
    trace = Trace(bench.folder / "crowds" / "-".join(arguments) / "crowd")
    receipt = trace.file("made")
    if not receipt.exists():
        say(f"making {trace.data}")
        trace.stem.parent.mkdir(parents=True, exist_ok=True)
        insns = int(output([bench.tool("crowd"), trace.stem.parent, *arguments]))
        receipt.write_text(f"{insns} {turns * shape.errors_per_turn}")
    return trace


def index_seconds(bench: Bench, trace: Trace) -> float:
    seconds = elapsed(bench.index_command(trace))
    found, written = bench.totals(trace), tuple(map(int, trace.file("made").read_text().split()))
    if found != written:
        raise Failure(f"{trace.data} has {written} instructions and errors, but its index {found}")
    return seconds


def grow(bench: Bench, shape: Shape) -> Rows:
    quarter, whole = crowd(bench, shape, FACTOR), crowd(bench, shape, 1)
    short, long = best(
        bench.rounds, lambda: index_seconds(bench, quarter), lambda: index_seconds(bench, whole)
    )
    insns, errors = bench.totals(whole)
    size = instructions(insns) + (f" and {errors:,} errors" if errors else "")
    yield Row(
        f"Growth, {shape.name}",
        ratio(long / short),
        f"{duration(long)} for {size}, and {duration(short)} for a quarter",
        Target(f"≤ {ratio(MOST_GROWTH)}", long <= MOST_GROWTH * short),
    )


def growth(bench: Bench) -> Rows:
    for shape in SHAPES:
        yield from guarded(f"Growth, {shape.name}", grow(bench, shape))
