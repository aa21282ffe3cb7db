"""Measure ptscope beside libipt, perf, LLDB and Valgrind, and print a Markdown table.

It installs nothing: a measure whose program is missing is skipped, and says so.
doc/performance.md gives the method.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import browsing
import growth
import indexing
import memory
import recorder
import rivals
from figures import FAILED, HEADER, Row, Rows, guarded
from inputs import Bench, say
from timing import CORES

ROOT = Path(__file__).resolve().parent.parent
SECTIONS: dict[str, Callable[[Bench], Rows]] = {
    "index": indexing.one_worker,
    "workers": indexing.two_workers,
    "memory": memory.usual,
    "huge": memory.huge,
    "startup": rivals.startup,
    "dump": rivals.dump,
    "explorer": browsing.explorer_rows,
    "recorder": recorder.recorder,
    "growth": growth.growth,
}
TABLE = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)


def section_names(text: str) -> list[str]:
    names = list(SECTIONS) if text == "all" else text.split(",")
    for name in names:
        if name not in SECTIONS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(SECTIONS)}")
    return names


def program_path(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise argparse.ArgumentTypeError(f"cannot find the program '{name}'")
    return os.path.abspath(path)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="where inputs are made, and kept for later runs")
    add(
        "--only",
        type=section_names,
        default=[name for name in SECTIONS if name != "huge"],
        metavar="NAME,...",
        help=f"{', '.join(SECTIONS)}, or all (default: all but huge)",
    )
    add("--quick", action="store_true", help="small inputs and one round, to see that it works")
    add("--rounds", type=int, metavar="N", help="take the best of N (default: 3)")
    add("--build", type=Path, default=ROOT / "build", metavar="FOLDER", help="a configured build")
    add("--generator", type=program_path, metavar="PROGRAM", help="make traces with this")
    add("--baseline", type=program_path, metavar="PROGRAM", help="compare indexing with this")
    add("--markdown", type=Path, metavar="FILE", help="also replace the table in this page")
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (options.build / "Makefile").exists():
        parser.error(f"'{options.build}' is not configured; run 'scripts/build build'")
    page = options.markdown
    if page and not (page.is_file() and TABLE.search(page.read_text())):
        parser.error(f"'{page}' has no table marked as the one in doc/performance.md is")
    return options


def isolate(folder: Path) -> None:
    """The user's settings must not change what runs, and nothing may ask a server for symbols."""
    kept = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    home = folder / "home"
    home.mkdir(parents=True, exist_ok=True)
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), LC_ALL="C.UTF-8", TERM="xterm-256color")
    os.environ.update(PYTHONHASHSEED="0", PERL_HASH_SEED="0")


def conditions(bench: Bench) -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    source = "an outside generator" if bench.generator else "`ptscope record`"
    baseline = "an outside one" if bench.baseline else "`bench/baseline`"
    return (
        f"{model}, {len(CORES)} cores, with a load of {os.getloadavg()[0]:.1f} at the start. "
        f"Best of {bench.rounds}.\nTraces are from {source}, and the baseline is {baseline}."
        + ("\nThis quick run has inputs too small for the targets." if bench.is_quick else "")
    )


def measure(bench: Bench, names: list[str]) -> Iterator[Row]:
    for name in names:
        for row in guarded(name, SECTIONS[name](bench)):
            yield row._replace(target=None) if bench.is_quick else row


def main() -> int:
    options = parse_options()
    bench = Bench(
        folder=options.folder.resolve(),
        build=options.build.resolve(),
        generator=options.generator,
        baseline=options.baseline,
        rounds=options.rounds or (1 if options.quick else 3),
        is_quick=options.quick,
    )
    table = f"{conditions(bench)}\n\n{HEADER}\n"
    say(f"building in {bench.build}")
    make = ["make", "-s", f"-j{len(CORES)}", "-C", str(bench.build), "bench-programs"]
    if subprocess.run(make, stdout=subprocess.DEVNULL).returncode:
        return 1
    isolate(bench.folder)

    print(table, end="", flush=True)
    has_failed = False
    for row in measure(bench, options.only):
        print(row.markdown(), flush=True)
        table += row.markdown() + "\n"
        has_failed |= row.figure == FAILED
    if options.markdown:
        options.markdown.write_text(TABLE.sub(lambda _: table, options.markdown.read_text()))
    return int(has_failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
