"""What the tests of names share: our answers, and those of binutils."""

import re
from collections import namedtuple

from harness import BUILD, SOURCE, Case

PROBE = BUILD / "tests" / "names_probe"

Function = namedtuple("Function", "address size kind name full_name symbol owner")
Place = namedtuple("Place", "pad lines inlined")
Symbol = namedtuple("Symbol", "address size type name")

C_BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]
CXX_BUILDS = [(compiler, level) for compiler in ("g++", "clang++") for level in ("-O0", "-O2")]


class NamesCase(Case):
    def output(self, *argv, **options):
        return self.run_program(*argv, **options).stdout

    def rows(self, *argv, **options):
        return [line.split("\t") for line in self.output(PROBE, *argv, **options).splitlines()]

    def functions(self, program):
        """Ours, by address."""
        return {
            int(address): Function(int(address), int(size), *names, int(owner))
            for address, size, *names, owner in self.rows("functions", program)
        }

    def places(self, program, addresses):
        """For each address: its landing pad, lines from the innermost out, and inlined calls."""
        rows = self.rows("places", program, input="".join(f"{each}\n" for each in addresses))
        self.assertEqual(len(rows), len(addresses))
        return [Place(int(row[0]), row[1::2], row[2::2]) for row in rows]

    def symbols(self, program, *options):
        """The code symbols that nm lists."""
        listing = self.output("nm", "-S", *options, program)
        return [
            Symbol(int(address, 16), int(size or "0", 16), kind, name)
            for address, size, kind, name in re.findall(
                r"^(\w{8,}) (?:(\w{8,}) )?([tTWi]) (.*)$", listing, re.M
            )
        ]

    def instructions(self, program, *options):
        """The address of each instruction that objdump finds."""
        listing = self.output("objdump", "-d", "--no-show-raw-insn", *options, program)
        return [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.M)]

    def can_build(self, *flags):
        """Skip, saying why, unless the toolchain takes these flags."""
        command = ["gcc", "-x", "c", "-", "-o", "empty", "-Wl,--fatal-warnings", *flags]
        if self.run_program(*command, input="int main(){}", status=None).returncode:
            self.skipTest(f"gcc cannot build with {' '.join(flags)}")

    def strip(self, program, *additions):
        stripped = self.folder / "stripped"
        self.run_program("objcopy", "--strip-all", *additions, program, stripped)
        return stripped

    def split_debug_file(self, program):
        debug = self.folder / "names.debug"
        self.run_program("objcopy", "--only-keep-debug", program, debug)
        return debug

    def mini_debug_info(self, program):
        """A stripped copy that carries its symbols packed, as Fedora's binaries do."""
        debug = self.split_debug_file(program)
        self.run_program("objcopy", "--strip-debug", debug)
        self.run_program("xz", "--force", debug)
        return self.strip(program, f"--add-section=.gnu_debugdata={debug}.xz")

    def rust(self, *flags):
        """Skip, saying why, if rustc refuses. A rustup proxy needs the user's own environment."""
        source = SOURCE / "tests" / "programs" / "names.rs"
        done = self.run_program("rustc", "-g", "-O", *flags, source, env=None, status=None)
        if done.returncode and "error[" not in done.stderr:
            self.skipTest(done.stderr.splitlines()[0])
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / "names"
