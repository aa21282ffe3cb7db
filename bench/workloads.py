"""The programs that are traced. At a scale of 1, each runs 1 to 1.5 billion instructions."""

import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from figures import Skip


class Workload(NamedTuple):
    name: str
    command: Callable[[float, Path], list[str]]  # from a scale, and a file that it may write
    is_held_out: bool = False  # the indexer is not tuned on it


def need(program: str, package: str) -> str:
    """The path of a program. The system's own comes first, since others are often wrappers."""
    path = shutil.which(program, path="/usr/bin:/bin") or shutil.which(program)
    if not path:
        raise Skip(f"{program} is not installed (Debian's {package})")
    return path


def times(count: int, scale: float) -> int:
    return max(round(count * scale), 1)


def write_prose(path: Path, lines: int) -> str:
    dice = random.Random(1)
    words = ["".join(dice.choices("etaoinshrdlucmfw", k=dice.randint(2, 9))) for _ in range(5000)]
    path.write_text("".join(" ".join(dice.choices(words, k=8)) + "\n" for _ in range(lines)))
    return str(path)


def write_c(path: Path, functions: int) -> str:
    dice = random.Random(2)
    statements = [
        "for (int i = 0; i < n; i++) s += p[i] * {0} ^ i >> {1};",
        "if (s % {0} > {1}) s -= p[n & {0}]; else p[{1}] = s;",
        "switch (n & 3) {{ case 0: s *= {0}; break; case 1: s = g(s, {1}); default: s++; }}",
        "while (s > {0} && n-- > {1}) s = s / 3 + g(p[n], n);",
    ]
    with path.open("w") as out:
        out.write("long g(long, int);\n")
        for number in range(functions):
            out.write(f"long f{number}(long *p, int n) {{ long s = 0;\n")
            for statement in dice.choices(statements, k=6):
                out.write(statement.format(dice.randint(2, 999), dice.randint(1, 9)) + "\n")
            out.write("return s; }\n")
    return str(path)


def python(scale: float, _: Path) -> list[str]:
    script = f"""if True:
        import json, re
        def depth(n): return 1 if n < 2 else depth(n - 1) + depth(n - 2)
        for i in range({times(1200, scale)}):
            text = json.dumps([dict(id=j, name=f"item {{i * j}}") for j in range(40)])
            json.loads(text), sorted(re.findall(r"item (\\d+)", text)), depth(13)
    """
    return [need("python3", "python3"), "-c", script]


def sqlite(scale: float, _: Path) -> list[str]:
    script = f"""
        create table t(id integer primary key, bucket, name);
        with recursive n(i) as
            (values(1) union all select i + 1 from n where i < {times(100000, scale)})
            insert into t select i, i * 7919 % 1000, 'name ' || (i * 104729 % 99991) from n;
        create index by_name on t(name);
        select count(*), max(total) from (select sum(length(name)) total from t group by bucket);
    """
    return [need("sqlite3", "sqlite3"), ":memory:", script]


def cc1(scale: float, scratch: Path) -> list[str]:
    path = subprocess.check_output([need("gcc", "gcc"), "-print-prog-name=cc1"], text=True)
    source = write_c(scratch, times(17, scale))
    return [path.strip(), "-quiet", "-O2", "-fpreprocessed", source, "-o", "-"]


def xz(scale: float, scratch: Path) -> list[str]:
    return [need("xz", "xz-utils"), "-3c", "-T1", write_prose(scratch, times(53000, scale))]


def threaded_xz(scale: float, scratch: Path) -> list[str]:
    program, _, _, text = xz(scale, scratch)
    return [program, "-3c", "-T4", f"--block-size={scratch.stat().st_size // 8}", text]


def sort(scale: float, scratch: Path) -> list[str]:
    text = write_prose(scratch, times(66000, scale))
    return [need("sort", "coreutils"), "--parallel=1", "--buffer-size=1G", "-f", "-k2", text]


def perl(scale: float, _: Path) -> list[str]:
    script = f"""
        for my $i (1 .. {times(1830, scale)}) {{
            my %seen;
            $seen{{lc $_}}++ for split /\\W+/, join " ", map {{ "Word" . $_ * $i % 37 }} 1 .. 60;
            my $line = join ",", map {{ sprintf "%s=%d", $_, $seen{{$_}} }} sort keys %seen;
            $line =~ s/(\\d+)=/<$1>/g;
        }}
    """
    return [need("perl", "perl"), "-e", script]


def bash(scale: float, _: Path) -> list[str]:
    script = f"""
        declare -A seen
        note() {{ local key=${{1//[0-4]/x}}; seen[$key]=$((${{seen[$key]:-0}} + 1)); }}
        for ((i = 0; i < {times(10800, scale)}; i++)); do
            case $i in *7) printf -v word %x "$i" ;; *) word=n$i ;; esac
            note "$word"
        done
    """
    return [need("bash", "bash"), "-c", script]


def clang_format(scale: float, scratch: Path) -> list[str]:
    source = write_c(scratch, times(275, scale))
    return [need("clang-format", "clang-format"), "--style=LLVM", source]


def with_source(scale: float, scratch: Path) -> list[str]:
    """Debian's programs have no lines to show. Building it again would make its trace stale."""
    program, functions = scratch.with_name("with-source"), 200
    if not program.exists():
        source = program.with_suffix(".c")
        write_c(source, functions)
        calls = "".join(f"f{number}(p, 40);\n" for number in range(functions))
        with source.open("a") as out:
            out.write("long g(long s, int n) { return s % 97 + n; }\nint atoi(const char *);\n")
            out.write("int main(int argc, char **argv) { static long p[1000];\n")
            out.write(f"for (int i = atoi(argv[1]); i--;) {{\n{calls}}} }}\n")
        subprocess.run([need("gcc", "gcc"), "-g", "-fwrapv", "-o", program, source], check=True)
    return [str(program), str(times(3400, scale))]


PYTHON = Workload("python3", python)
SQLITE = Workload("sqlite3", sqlite)
THREADED = Workload("xz-threads", threaded_xz)
WITH_SOURCE = Workload("with-source", with_source)
STARTUP = Workload("python3-pass", lambda *_: [need("python3", "python3"), "-c", "pass"])
PROGRAMS = [
    PYTHON,
    SQLITE,
    Workload("cc1", cc1),
    Workload("xz", xz),
    Workload("sort", sort),
    Workload("perl", perl, is_held_out=True),
    Workload("bash", bash, is_held_out=True),
    Workload("clang-format", clang_format, is_held_out=True),
]
