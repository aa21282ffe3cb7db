"""Lines and inlined calls against llvm-symbolizer, and what is said of a source file's age."""

import os
import re
import shutil
import unittest

from harness import BUILD, SOURCE, main, needs
from names_support import C_BUILDS, CXX_BUILDS, NamesCase

PROGRAMS = SOURCE / "tests" / "programs"
SECOND_NS = 10**9


def line_of(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def by_address(rows):
    return {
        address: line
        for start, size, line in rows
        for address in range(int(start), int(start) + int(size))
    }


class Lines(NamesCase):
    def own_instructions(self, program):
        """Those of functions that were compiled from tests/programs."""
        wanted = re.compile(r"main|guarded|complain|known|chosen|shop|5names")
        return [
            address
            for symbol in self.symbols(program)
            if wanted.search(symbol.name) and "libc" not in symbol.name
            for address in range(symbol.address, symbol.address + symbol.size)
        ]

    def expected_lines(self, program, addresses):
        text = "".join(f"{address:#x}\n" for address in addresses)
        listing = self.output("llvm-symbolizer", "--functions=none", "-e", program, input=text)
        return [
            [
                f"{os.path.normpath(path)}:{line}" if line != "0" else ":0"
                for path, line in re.findall(r"^(.*):(\d+):\d+$", chain, re.M)
            ]
            for chain in listing.strip().split("\n\n")
        ]

    def check(self, program, chain, reference=None):
        addresses = self.own_instructions(program)
        places = self.places(program, addresses)
        expected = self.expected_lines(reference or program, addresses)
        self.assertEqual(len(places), len(expected))
        for address, place, lines in zip(addresses, places, expected):
            self.assertEqual(place.lines, lines, hex(address))
        self.assertIn(chain, [place.inlined for place in places])

    def check_c(self, *flags, compiler="gcc"):
        self.check(self.compile("names.c", *flags, compiler=compiler), ["innermost", "middle"])

    @needs("clang", "llvm-symbolizer")
    def test_c(self):
        for compiler, level in C_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                self.check_c(level, compiler=compiler)

    @needs("g++", "clang++", "llvm-symbolizer")
    def test_cxx(self):
        for compiler, level in CXX_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                program = self.compile("names.cpp", level, compiler=compiler)
                self.check(program, ["shop::Box::touch"])

    @needs("rustc", "llvm-symbolizer")
    def test_rust(self):
        self.check(self.rust(), ["names::doubled"])

    @needs("llvm-symbolizer")
    def test_forms_of_dwarf(self):
        for flag in "-gdwarf-4", "-gdwarf64", "-gsplit-dwarf", "-flto", "-m32":
            with self.subTest(flag=flag):
                self.can_build(flag)
                self.check_c("-O2", flag)

    @needs("llvm-symbolizer")
    def test_compressed_sections(self):
        program = self.compile("names.c", "-O2")
        for method in "zlib", "zlib-gnu", "zstd":
            with self.subTest(method=method):
                option = f"--compress-debug-sections={method}"
                if self.run_program("objcopy", option, program, "packed", status=None).returncode:
                    self.skipTest(f"objcopy has no {method}")
                self.check(self.folder / "packed", ["innermost", "middle"], reference=program)

    @needs("dwz")
    def test_names_in_a_file_that_dwz_shares(self):
        program = self.compile("names.c", "-O2")
        addresses = self.own_instructions(program)
        before = self.places(program, addresses)
        shared = self.folder / "shared.debug"
        self.run_program("dwz", "-m", shared, program, shutil.copy(program, self.folder / "twin"))
        self.assertEqual(self.places(program, addresses), before)

        shared.unlink()
        os.mkfifo(shared)
        self.assertEqual({tuple(each.inlined) for each in self.places(program, addresses)}, {()})

    def test_a_line_is_where_the_source_has_it(self):
        program = self.compile("names.c", "-O0")
        places = self.places(program, self.instructions(program, "--disassemble=guarded"))
        texts = "value * 7", "innermost(value + sink)", "middle(value)"
        chain = [f"{PROGRAMS}/names.c:{line_of('names.c', text)}" for text in texts]
        self.assertIn(chain, [place.lines for place in places])

    def test_discarded_code_lends_its_lines_to_nothing(self):
        program = self.compile("names.c", "-O2", "-ffunction-sections", "-Wl,--gc-sections")
        first = line_of("names.c", "GCC unroll")
        dead = {f"{PROGRAMS}/names.c:{line}" for line in range(first - 2, first + 4)}
        places = self.places(program, self.own_instructions(program))
        self.assertFalse(dead & {place.lines[0] for place in places})

    @needs("clang")
    def test_the_rows_of_files_and_functions_are_their_lines_and_no_others(self):
        for compiler, version in ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-gdwarf-5"):
            with self.subTest(compiler=compiler, version=version):
                other = [PROGRAMS / "plugin.c", "-O2", version]
                program = self.compile("names.c", *other, compiler=compiler)
                path = f"{PROGRAMS}/names.c"
                of_file = by_address(self.rows("source", program, path, 0)[1:])
                of_functions = by_address(self.rows("rows", program))
                addresses = self.instructions(program)
                lines = [place.lines[0] for place in self.places(program, addresses)]
                self.assertTrue([line for line in lines if "plugin.c" in line])
                self.assertEqual([of_functions.get(address, ":0") for address in addresses], lines)
                self.assertEqual(
                    [of_file.get(address) for address in addresses],
                    [line if line.startswith(path) else None for line in lines],
                )


class Age(NamesCase):
    def build(self, compiler, *flags):
        """From another folder, so that the path needs the compilation's folder and has a '..'."""
        self.source = self.folder / "names.c"
        shutil.copy(PROGRAMS / "names.c", self.source)
        (self.folder / "build").mkdir()
        command = [compiler, "-gdwarf-5", *flags, "../names.c", "-o", "../names"]
        self.run_program(*command, cwd=self.folder / "build")
        os.utime(self.source, (1000, 1000))
        os.utime(self.folder / "names", (2000, 2000))

    def state(self, recorded_s=0, path=None):
        return self.rows("source", "names", path or self.source, recorded_s * SECOND_NS)[0][0]

    def test_by_time(self):
        self.build("gcc")
        self.assertEqual(self.state(), "is older than the binary")
        (self.folder / "build").rmdir()
        self.assertEqual(self.state(), "is older than the binary")
        os.utime(self.source, (3000, 3000))
        self.assertEqual(self.state(), "is newer than the binary")
        self.source.unlink()
        self.assertEqual(self.state(), "is missing")

    def test_a_copy_of_the_binary_has_only_the_recordings_time(self):
        self.build("gcc")
        self.env["RECORDED_AS"] = str(self.folder / "gone")
        self.assertEqual(self.state(5000), "cannot be checked against the binary")
        self.assertEqual(self.state(500), "is newer than the binary")
        shutil.copy(self.source, self.folder / "gone")
        self.assertEqual(self.state(5000), "cannot be checked against the binary")

    def test_a_relative_path_may_be_any_file(self):
        self.build("gcc", f"-fdebug-prefix-map={self.folder}=.")
        self.assertEqual(self.state(path="names.c"), "cannot be checked against the binary")

    @needs("clang")
    def test_a_checksum_outweighs_time(self):
        self.build("clang")
        os.utime(self.source, (3000, 3000))
        self.assertEqual(self.state(), "is as it was compiled")
        self.source.write_text("\n" + self.source.read_text())
        os.utime(self.source, (1000, 1000))
        self.assertEqual(self.state(), "has changed since it was compiled")


@unittest.skipUnless((BUILD / "libexec/ptscope-emulator").exists(), "built without Valgrind")
class Recordings(NamesCase):
    def record_and_remove(self, program):
        self.ptscope("record", "--backend", "emulate", "-o", "run.data", "--", program)
        program.unlink()

    def test_names_and_lines_outlive_the_binary(self):
        self.record_and_remove(self.compile("names.c", "-O2"))
        query = "select distinct function, file, line from instructions where inlined = 'innermost'"
        line = line_of("names.c", "value * 7")
        expected = {"function": "guarded", "file": f"{PROGRAMS}/names.c", "line": line}
        self.assertEqual(self.sql("run.data", query), [expected])
        dump = self.ptscope("dump", "run.data", "--fields", "function,line,disasm").stdout
        self.assertRegex(dump, rf"\nguarded\s+{line_of('names.c', 'puts(')}\s+call puts@plt\n")

    def test_nameless_functions_are_kept_apart(self):
        program = self.compile("names.c", "-O2")
        starts = {each.name: each.address for each in self.symbols(program)}
        self.record_and_remove(self.strip(program))
        query = "select distinct function, line from instructions where object = 'stripped'"
        rows = self.sql("run.data", query)
        for name in "main", "guarded", "chosen", "known_name":
            self.assertIn({"function": f"stripped+{starts[name]:#x}", "line": None}, rows)


if __name__ == "__main__":
    main()
