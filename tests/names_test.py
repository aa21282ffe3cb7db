"""Functions, their kinds and their names, against nm, objdump and the compiler's own labels."""

import re

from harness import main, needs
from names_support import C_BUILDS, CXX_BUILDS, PROBE, NamesCase

IBT = ["-fcf-protection", "-Wl,-z,ibtplt"]


def named(functions, name):
    (found,) = [function for function in functions.values() if function.name == name]
    return found


def shapes(functions, addresses):
    return {address: functions[address][1:3] for address in addresses}


class Symbols(NamesCase):
    def assert_agrees_with_nm(self, program):
        functions = self.functions(program)
        aliases = {}
        for symbol in self.symbols(program):
            if symbol.size:
                aliases.setdefault(symbol.address, {})[symbol.name] = symbol.size
        self.assertGreater(len(aliases), 4)
        for address, sizes in aliases.items():
            self.assertEqual(functions[address].size, sizes[functions[address].symbol])
        return functions

    @needs("clang")
    def test_c(self):
        for compiler, level in C_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                program = self.compile("names.c", level, compiler=compiler)
                names = {each.name for each in self.assert_agrees_with_nm(program).values()}
                self.assertLessEqual({"known_name", "choose", "guarded", "_init"}, names)
                self.assertFalse({"old", "__known", "dispatched"} & names)

    @needs("g++", "clang++")
    def test_cxx(self):
        for compiler, level in CXX_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                program = self.compile("names.cpp", level, compiler=compiler)
                functions = self.assert_agrees_with_nm(program)
                for symbol in self.symbols(program, "--demangle"):
                    if "shop" in symbol.name:
                        self.assertEqual(functions[symbol.address].full_name, symbol.name)
                names = [each.name.split(".")[0] for each in functions.values()]
                self.assertGreaterEqual(names.count("shop::Box::put"), 3)
                self.assertLessEqual(
                    {"shop::stock", "shop::Box::operator<", "shop::Guard::~Guard"}, set(names)
                )
                lambdas = {"main::{lambda#1}::operator()", "main::$_0::operator()"}
                self.assertTrue(lambdas & set(names))

    def assert_rust_names(self, *flags):
        names = {each.name for each in self.assert_agrees_with_nm(self.rust(*flags)).values()}
        self.assertLessEqual(
            {"names::stock", "names::Shelf::total", "<names::Shelf as names::Weigh>::weigh"}, names
        )
        self.assertFalse([name for name in names if re.search(r"^_R|^_ZN|h[0-9a-f]{16}", name)])

    @needs("rustc")
    def test_rust_v0(self):
        self.assert_rust_names("-Csymbol-mangling-version=v0")

    @needs("rustc")
    def test_rust_default(self):
        self.assert_rust_names()

    def test_the_c_library_goes_by_its_documented_names(self):
        libc = self.output("gcc", "-print-file-name=libc.so.6").strip()
        names = {each.name for each in self.functions(libc).values()}
        self.assertLessEqual({"malloc", "free", "write", "raise", "longjmp", "fopen"}, names)
        self.assertFalse([name for name in names if "GLIBC" in name])

    def test_a_part_belongs_to_the_function_of_its_own_file(self):
        renamed = ["main", "sink", "complain", "known_name", "__known", "old", "dispatched"]
        renamed += ["discarded", "pointer", "release"]
        twin = self.compile("names.c", "-O2", "-c", name="twin.o")
        self.run_program("objcopy", *[f"--redefine-sym={name}={name}2" for name in renamed], twin)
        functions = self.functions(self.compile("names.c", "-O2", twin))
        parts = [each for each in functions.values() if each.name == "guarded.cold"]
        owners = [each.address for each in functions.values() if each.name == "guarded"]
        self.assertEqual([(part.kind, part.owner) for part in parts], [("part", a) for a in owners])
        self.assertEqual(len(parts), 2)


class Stripped(NamesCase):
    OURS = {"main", "guarded", "guarded.cold", "complain", "known_name", "chosen", "choose"}

    def assert_same_shape(self, *flags, compiler="gcc"):
        program = self.compile("names.c", *flags, compiler=compiler)
        whole, stripped = self.functions(program), self.functions(self.strip(program))
        sized = [each.address for each in self.symbols(program) if each.name in self.OURS]
        self.assertEqual(shapes(stripped, sized), shapes(whole, sized))
        for address in sized:
            self.assertEqual(stripped[address].name, f"stripped+{address:#x}")
        return whole, stripped

    @needs("clang")
    def test_functions_come_from_unwind_tables(self):
        for compiler, level in C_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                self.assert_same_shape(level, compiler=compiler)

    def test_a_cold_part_is_known_by_its_frame(self):
        for flags in [], ["-fno-omit-frame-pointer"], ["-m32"]:
            with self.subTest(flags=flags):
                self.can_build(*flags)
                whole, stripped = self.assert_same_shape("-O2", *flags)
                self.assertEqual(stripped[named(whole, "guarded.cold").address].kind, "part")

    def test_static_code_has_no_search_table_but_a_resolver_and_a_trampoline(self):
        self.can_build("-static")
        whole, stripped = self.assert_same_shape("-O2", "-static", "-Wl,--no-eh-frame-hdr")
        for name in "__restore_rt", "_dl_runtime_resolve_xsave", "_start":
            self.assertEqual(stripped[named(whole, name).address].kind, "normal")
        parts = [address for address, each in stripped.items() if each.kind == "part"]
        self.assertGreater(len(parts), 10)
        self.assertEqual([whole[a].name for a in parts if whole[a].kind != "part"], [])

    def test_thunks_are_known_with_and_without_names(self):
        flags = ["-mindirect-branch=thunk", "-mfunction-return=thunk", "-fcf-protection=none"]
        whole, stripped = self.assert_same_shape("-O2", *flags)
        thunks = [each for each in whole.values() if each.name.startswith("__x86_")]
        self.assertGreaterEqual(len(thunks), 2)
        for thunk in thunks:
            self.assertEqual((thunk.kind, stripped[thunk.address].kind), ("stub", "stub"))

    def assert_restored(self, program, stripped):
        self.assertEqual(self.functions(stripped), self.functions(program))

    @needs("xz")
    def test_mini_debug_info(self):
        program = self.compile("names.c", "-O2")
        self.assert_restored(program, self.mini_debug_info(program))

    def assert_restored_with_lines(self, program, stripped):
        self.assert_restored(program, stripped)
        addresses = self.instructions(program, "--disassemble=guarded")
        places = self.places(stripped, addresses)
        self.assertEqual(places, self.places(program, addresses))
        self.assertIn("names.c:", places[0].lines[0])

    def test_debuglink(self):
        program = self.compile("names.c", "-O2")
        stripped = self.strip(program, f"--add-gnu-debuglink={self.split_debug_file(program)}")
        self.assert_restored_with_lines(program, stripped)

    def test_debug_file_by_build_id(self):
        program = self.compile("names.c", "-O2", "-Wl,--build-id=0x" + "ab" * 20)
        place = self.folder / "debug/.build-id/ab"
        place.mkdir(parents=True)
        self.split_debug_file(program).rename(place / ("ab" * 19 + ".debug"))
        self.env["DEBUG_DIRS"] = str(self.folder / "debug")
        self.assert_restored_with_lines(program, self.strip(program))


class Stubs(NamesCase):
    def check(self, *flags, binders=1, nameless=0):
        self.can_build(*flags)
        program = self.compile("names.c", "-O2", *flags)
        functions = self.functions(program)
        stubs = [each for each in functions.values() if each.kind == "stub"]
        self.assertEqual(sum(not each.name.endswith("@plt") for each in stubs), nameless)
        self.assertEqual(sum(each.kind == "binder" for each in functions.values()), binders)

        # Whatever objdump can name, it must name as we do.
        listing = self.output("objdump", "-d", program)
        for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M):
            self.assertEqual(functions[int(address, 16)].name, name)

        # It cannot name ifuncs or static stubs, but the source says what main calls.
        body = listing.split("<main>:")[1].split("\n\n")[0]
        targets = [functions.get(int(a, 16)) for a in re.findall(r"\tcall +(\w+) ", body)]
        self.assertIn("dispatched@plt", [each.name for each in targets if each])
        return [each.name for each in stubs]

    def test_lazy(self):
        self.assertLessEqual({"puts@plt", "free@plt"}, set(self.check()))

    def test_bound_at_once(self):
        self.assertIn("puts@plt", self.check("-Wl,-z,now"))

    def test_not_position_independent(self):
        self.assertIn("puts@plt", self.check("-fno-pie", "-no-pie"))

    def test_indirect_branch_tracking_has_two_stubs_for_each(self):
        self.assertEqual(self.check(*IBT).count("puts@plt"), 2)

    def test_static(self):
        self.assertIn("strlen@plt", self.check("-static", binders=0))

    def test_static_with_indirect_branch_tracking(self):
        self.assertIn("strlen@plt", self.check("-static", *IBT, binders=0))

    def test_static_and_position_independent(self):
        # The stub of a weak function that nothing defines has no relocation.
        self.assertIn("strlen@plt", self.check("-static-pie", nameless=1))

    def test_32_bits(self):
        self.assertLessEqual({"puts@plt", "free@plt"}, set(self.check("-m32")))

    def test_32_bits_not_position_independent(self):
        self.assertIn("puts@plt", self.check("-m32", "-fno-pie", "-no-pie"))

    def test_32_bits_with_indirect_branch_tracking(self):
        self.assertEqual(self.check("-m32", *IBT).count("puts@plt"), 2)

    def test_32_bits_static(self):
        self.assertIn("strcmp@plt", self.check("-m32", "-static", binders=0))

    def test_gold(self):
        self.assertIn("puts@plt", self.check("-fuse-ld=gold"))

    def test_lld(self):
        self.assertIn("puts@plt", self.check("-fuse-ld=lld"))


class LandingPads(NamesCase):
    CALL_SITE = re.compile(
        r"\.uleb128 (\S+)-\S+.*\n\s*\.uleb128 (\S+)-\1\b.*\n\s*\.(?:uleb128|byte)\s+([^-\s]+)"
    )

    @needs("g++", "clang++")
    def test_pads_are_those_of_the_compilers_tables(self):
        for compiler, level in CXX_BUILDS:
            with self.subTest(compiler=compiler, level=level):
                flags = [level, "-S", "-g0"] + ["-fno-integrated-as"] * (compiler == "clang++")
                assembly = self.compile("names.cpp", *flags, name="names.s", compiler=compiler)
                self.run_program("g++", assembly, "-Wa,-L", "-Wl,--discard-none", "-o", "names")
                labels = {each.name: each.address for each in self.symbols("names")}

                expected = {labels["_start"] + 1: 0}
                for start, end, pad in self.CALL_SITE.findall(assembly.read_text()):
                    for returns_to in labels[start] + 1, labels[end]:
                        expected[returns_to] = 0 if pad == "0" else labels[pad]
                self.assertGreater(len(set(expected.values())), 3)
                places = self.places(self.strip("names"), list(expected))
                self.assertEqual([place.pad for place in places], list(expected.values()))


class Damage(NamesCase):
    def survive(self, program, seed):
        """On failure, the last seed that is printed repeats it."""
        done = self.run_program(PROBE, "damage", program, seed, 400, status=None)
        self.assertEqual(done.returncode, 0, done.stderr[done.stderr.rfind("seed") :])

    def test_c(self):
        self.survive(self.compile("names.c", "-O1", *IBT), 1000)

    @needs("clang++")
    def test_cxx(self):
        self.survive(self.compile("names.cpp", "-O2", compiler="clang++"), 2000)

    def test_compressed(self):
        self.survive(self.compile("names.c", "-O0", "-gz", "-gdwarf-4"), 3000)

    def test_a_string_table_without_an_end(self):
        program = self.compile("names.c", "-O2")
        self.run_program("objcopy", "--dump-section=.debug_str=strings", program)
        strings = self.folder / "strings"
        strings.write_bytes(b"x" * strings.stat().st_size)
        self.run_program("objcopy", "--update-section=.debug_str=strings", program)
        places = self.places(program, self.instructions(program, "--disassemble=guarded"))
        self.assertEqual([place for place in places if place.inlined], [])

    @needs("g++", "xz")
    def test_stripped(self):
        self.survive(self.mini_debug_info(self.compile("names.cpp", "-O2", compiler="g++")), 4000)


if __name__ == "__main__":
    main()
