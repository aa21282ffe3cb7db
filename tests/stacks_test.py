"""Call stacks of real programs, as the compilers build them."""

import collections
import re

import harness
import record_support

# For each scene, how often a stack is seen below it. ':' adds a call's flags, and '*' stands for
# calls in libraries. '[:tail]' is that flag where the compiler makes tail calls.
SCENES = {
    "tail": {"to_foo foo[:tail] bar mark": 1000},
    "cold": {"split mark": 1000, "split rare mark": 500},
    "library": {
        "chosen mark": 1000,
        "getppid": 1000,
        "to_library random[:tail]": 1000,
        "rand random": 1000,
    },
    "indirect": {
        "bar mark": 1000,
        "to_pointer bar[:tail] mark": 1000,
        "dispatch mark": 1000,
        "empty": 1000,
    },
    "leap": {"first:unwound second:unwound third:unwound mark": 1000, "mark": 1000},
    "leap_tied": {
        "nest:unwound nest:unwound nest:unwound,ambiguous third:unwound,ambiguous mark": 1000,
        "nest:unwound nest:unwound nest:unwound,ambiguous mark": 1000,
        "mark": 1000,
    },
    "leap_outer": {
        "evaluate evaluate:ambiguous evaluate:unwound,ambiguous evaluate:unwound,ambiguous "
        "third:unwound,ambiguous mark": 1000,
        "evaluate evaluate:ambiguous mark": 1000,
    },
    "ocaml": {"try_with raising:unwound mark": 1000, "try_with mark": 1000},
    "fault": {"load_first:unwound on_fault:handler,unwound mark": 1000, "mark": 1000},
    "retry": {"load_first on_mendable:handler mark": 1000, "mark": 1000},
}
LEAVES = {"mark", "empty", "getppid", "random"}
FROM_LIBC = "rand", "random", "getppid"
BOTH = "suspended,resumed"  # the flags of a call between two switches of fibers


class Case(record_support.Case):
    def rows(self, query):
        text = self.ptscope("sql", self.output, query, "--format", "tsv", "--no-header").stdout
        return [line.split("\t") for line in text.splitlines()]

    def value(self, query):
        [[value]] = self.rows(query)
        return int(value)

    def stacks(self, names, where="1"):
        """How often each stack ends in one of LEAVES, from the outermost call with a known name.

        `names` gives what to call each function. Depths and callers must agree with the nesting.
        """
        listed = ", ".join(f"'{name}'" for name in names)
        seen, stack = collections.Counter(), []
        for thread, first, last, depth, function, caller, flags in self.rows(
            "SELECT thread, first_idx, last_idx, depth, function, caller, flags FROM calls "
            f"WHERE +function IN ({listed}) AND {where}"
        ):
            while stack and stack[-1][0] < (int(thread), int(first)):
                stack.pop()
            text = names[function] + (f":{flags}" if flags else "")
            if stack:
                _, outer_depth, outer, outer_text = stack[-1]
                self.assertGreater(int(depth), outer_depth)
                if int(depth) == outer_depth + 1:
                    self.assertEqual(caller, outer)
                text = outer_text + (" " if int(depth) == outer_depth + 1 else " * ") + text
            elif depth != "0":
                text = f"@{depth} {text}"
            stack.append(((int(thread), int(last)), int(depth), function, text))
            seen[text] += names[function] in LEAVES
        return +seen

    def names_in(self, source):
        text = (harness.SOURCE / "tests/programs" / source).read_text()
        heading = r"^(?:APART .*?|static )?(?:int|void|long) \*?(\w+)\("
        found = re.findall(heading, text, re.MULTILINE)
        return {name: name for name in (*found, *FROM_LIBC)}

    def below_main(self, stacks):
        """Those that hold main, by scene. It must always be at one depth."""
        scenes, depths = collections.defaultdict(collections.Counter), set()
        for text, count in stacks.items():
            if found := re.fullmatch(r"@(\d+) main\S* (\w+)\S* (.*)", text):
                depths.add(found[1])
                scenes[found[2]][found[3]] += count
        self.assertEqual(len(depths), 1, stacks)
        return scenes

    def assert_adds_up(self):
        threads = self.rows("SELECT thread, insn_count FROM threads WHERE insn_count")
        for query in (
            "SELECT thread, sum(self_insns) FROM call_tree GROUP BY 1",
            "SELECT thread, sum(insns) FROM calls WHERE depth = 0 GROUP BY 1",
        ):
            self.assertEqual(self.rows(query), threads, query)
        total = sum(int(count) for _, count in threads)
        self.assertEqual(self.value("SELECT sum(self_insns) FROM functions"), total)
        self.assertEqual(self.value("SELECT count(*) FROM errors"), 0)


class Scenes(Case):
    maxDiff = None

    def check(self, compiler, level, *flags):
        program = self.compile("stacks.c", level, *flags, compiler=compiler)
        self.record(program)
        self.check_stacks(self.stacks(self.names_in("stacks.c")), level)
        self.assert_adds_up()
        return program

    def check_stacks(self, stacks, level):
        scenes = self.below_main(stacks)
        is_optimized = level != "-O0"
        for scene, expected in SCENES.items():
            flag = ":tail" if is_optimized else ""
            expected = {text.replace("[:tail]", flag): count for text, count in expected.items()}
            with self.subTest(scene):
                self.assertEqual(dict(scenes[scene]), expected)
        chain = "ping bar:tail mark" if is_optimized else "ping pong " * 1000 + "ping bar mark"
        self.assertEqual(scenes["chain"], {chain: 1})
        self.assertEqual(scenes["fibers"], {"mark": 2})
        self.assertEqual(scenes["fibers_tied"], {"mark": 1})
        self.check_fibers({text: n for text, n in stacks.items() if " main" not in text})

    def check_fibers(self, stacks):
        def resumed(functions, flags):
            return " ".join(f"{name}:{flags}" for name in functions.split()) + " mark"

        expected = {}
        for functions in "shallow descend pass", "deep descend descend descend pass":
            expected[resumed(functions, BOTH)] = 999
            expected[resumed(functions, "resumed")] = 1
        expected[f"eager:{BOTH} mark"] = 900
        expected[f"idle:{BOTH} bar mark"] = 100
        plain = collections.Counter()
        for text, count in stacks.items():
            # A tie is settled once yield() returns, but some first guesses are right.
            plain[re.sub(r"^(eager|idle)(\S*),ambiguous", r"\1\2", text)] += count
        self.assertEqual(dict(plain), expected)

    def test_gcc_unoptimized(self):
        self.check("gcc", "-O0", "-Wl,-z,lazy")
        ties = "SELECT count(*) FROM calls WHERE function = 'yield' AND flags LIKE '%ambiguous'"
        self.assertEqual(self.value(ties), 1000)

    def test_gcc_optimized(self):
        program = self.check("gcc", "-O2", "-Wl,-z,lazy")
        self.assertIn("split.cold", self.run_program("nm", program).stdout)
        parts = "function GLOB '*.cold' OR function GLOB '*plt'"
        self.assertEqual(self.rows(f"SELECT function FROM functions WHERE calls AND ({parts})"), [])

    @harness.needs("clang")
    def test_clang_unoptimized(self):
        self.check("clang", "-O0", "-Wl,-z,now")

    @harness.needs("clang")
    def test_clang_optimized(self):
        self.check("clang", "-O2")

    @harness.needs("clang")
    def test_clang_retpolines(self):
        self.check("clang", "-O2", "-mretpoline")

    def test_without_a_plt_and_with_inline_thunks(self):
        thunks = "-mindirect-branch=thunk-inline", "-mfunction-return=thunk-inline"
        self.check("gcc", "-O2", "-fno-plt", "-fcf-protection=none", *thunks)

    def test_static_with_thunks(self):
        thunks = "-mindirect-branch=thunk", "-mfunction-return=thunk"
        self.check("gcc", "-O2", "-static", "-fcf-protection=none", *thunks)

    def test_cet_and_fortified_jumps(self):
        self.check("gcc", "-O2", "-fcf-protection", "-Wl,-z,ibtplt,-z,lazy", "-D_FORTIFY_SOURCE=2")

    def test_stripped(self):
        program = self.compile("stacks.c", "-O2")
        self.record(stripped(self, program))
        self.check_stacks(self.stacks(nameless(self, program, self.names_in("stacks.c"))), "-O2")

    def test_a_separate_debug_file(self):
        program = self.compile("stacks.c", "-O2")
        self.run_program("objcopy", "--only-keep-debug", program, "stacks.debug")
        self.run_program("objcopy", "--strip-all", "--add-gnu-debuglink=stacks.debug", program)
        self.record(program)
        self.check_stacks(self.stacks(self.names_in("stacks.c")), "-O2")


def stripped(case, program):
    case.run_program("strip", "-o", "bare", program)
    return "./bare"


def nameless(case, program, names):
    """`names`, keyed by what the functions are called in the stripped copy."""
    table = case.run_program("nm", "-C", program).stdout
    found = re.findall(r"^0*(\w+) [TtW] ([\w:~]+)(?:\(.*\))?$", table, re.MULTILINE)
    own = {f"bare+0x{address}": names[name] for address, name in found if name in names}
    return {**own, **{name: name for name in FROM_LIBC}}


class Nameless(Case):
    def marks(self, scene, *flags):
        """How often mark() is called in a stripped copy, by depth and caller."""
        program = self.compile("nameless.c", "-O2", *flags)
        self.record(stripped(self, program), scene)
        self.assert_adds_up()
        names = nameless(self, program, self.names_in("nameless.c"))
        self.bare = {name: bare for bare, name in names.items()}
        return [
            (int(depth), names.get(caller, caller), int(count))
            for depth, caller, count in self.rows(
                "SELECT depth, rtrim(caller, iif(caller GLOB 'anon*', '0123456789abcdef', '')), "
                f"count(*) FROM calls WHERE function = '{self.bare['mark']}' GROUP BY 1, 2"
            )
        ]

    def flags(self, function):
        where = f"function = '{self.bare[function]}'"
        return {flags for [flags] in self.rows(f"SELECT flags FROM calls WHERE {where}")}

    def check_under_scene(self, scene, flags):
        marks = self.marks(scene, "-fno-asynchronous-unwind-tables")
        depth = self.value(f"SELECT depth FROM calls WHERE function = '{self.bare[scene]}'")
        self.assertEqual(marks, [(depth + 1, scene, 1000)])
        self.assertEqual(self.flags(scene), {flags})
        self.assertEqual(self.value("SELECT count(*) FROM calls WHERE depth = 0"), 1)

    def test_longjmp(self):
        self.check_under_scene("leap", "")
        self.assertEqual(self.flags("through"), {"unwound"})

    def test_a_builtin_longjmp_is_a_guess(self):
        self.check_under_scene("builtin_leap", "ambiguous")

    def test_a_handler_changes_the_context(self):
        self.check_under_scene("skip", "")
        doubts = "SELECT count(*) FROM calls WHERE flags = 'handler,ambiguous'"
        self.assertEqual(self.value(doubts), 500)

    def test_fibers_keep_their_callers(self):
        self.assertEqual(self.marks("fibers", "-static"), [(2, "work", 1000)])
        self.assertIn("tail,suspended,ambiguous", self.flags("fiber"))

    def test_the_first_call_into_a_page_of_generated_code(self):
        [(_, caller, count)] = self.marks("fresh_pages")
        self.assertEqual((caller, count), ("anon+0x", 1000))

    def test_recursion_through_a_jump_to_generated_code(self):
        [(depth, caller, count)] = self.marks("reenter")
        outer = self.value(f"SELECT depth FROM calls WHERE function = '{self.bare['reenter']}'")
        self.assertEqual((depth - outer, caller, count), (6, "anon+0x", 1000))

    def test_a_deep_thread_leaves_the_tree_of_another_whole(self):
        self.record(self.compile("nameless.c", "-O2"), "deep_thread")
        folded = "SELECT DISTINCT thread FROM call_tree WHERE function = '(folded paths)'"
        self.assertEqual(self.rows(folded), [["1"]])


class Exceptions(Case):
    maxDiff = None

    def check(self, compiler, *flags, strips=False):
        program = self.compile("stacks.cpp", *flags, compiler=compiler)
        names = {**self.names_in("stacks.cpp"), "guard::~guard": "~guard"}
        self.record(stripped(self, program) if strips else program)
        scenes = self.below_main(self.stacks(nameless(self, program, names) if strips else names))
        thrown = "again:unwound first:unwound second:unwound third:unwound".split()
        expected = {" ".join(thrown[:n]) + " ~guard mark": 1000 for n in (2, 3, 4)}
        self.assertEqual(
            dict(scenes["rethrow"]), {**expected, "again:unwound mark": 1000, "mark": 1000}
        )
        nested = {key.replace(":tail", ""): count for key, count in scenes["nest"].items()}
        expected = {"nest:unwound " * n + "~guard mark": 1000 for n in (1, 2)}
        self.assertEqual(nested, {**expected, "mark": 1000, "~guard mark": 1})
        self.assert_adds_up()

    @harness.needs("g++")
    def test_gcc_unoptimized(self):
        self.check("g++", "-O0")

    @harness.needs("g++")
    def test_gcc_optimized(self):
        self.check("g++", "-O2")

    @harness.needs("g++")
    def test_stripped(self):
        self.check("g++", "-O2", strips=True)

    @harness.needs("clang++")
    def test_clang_unoptimized(self):
        self.check("clang++", "-O0")

    @harness.needs("clang++")
    def test_clang_optimized(self):
        self.check("clang++", "-O2")


class OneScene(Case):
    maxDiff = None

    def play(self, *argv):
        self.program = self.compile("stacks.c", "-O2")
        self.record(self.program, *argv)
        self.assert_adds_up()

    def test_a_timer_interrupts_a_loop(self):
        self.play("timer")
        found = collections.Counter()
        for text, count in self.below_main(self.stacks(self.names_in("stacks.c")))["timer"].items():
            found[text.removeprefix("* ")] += count  # it can fire before setitimer returns
        self.assertEqual(found, {"on_signal:handler mark": 1000, "mark": 1000})

    def test_fork_and_exec(self):
        self.play("processes")
        names = self.names_in("stacks.c")
        parent = self.below_main(self.stacks(names, "thread = 0"))["processes"]
        self.assertEqual(parent, {"spawn mark": 1, "mark": 1})
        child = self.stacks(names, "thread = 1")
        self.assertEqual(self.below_main(child)["tail"], {"to_foo foo:tail bar mark": 1000})
        old = "processes:cut_start,cut_end,ambiguous"
        left = " ".join(f"{name}:unwound,ambiguous" for name in ("first", "second", "third"))
        self.assertEqual(
            {text for text in child if " main" not in text},
            {f"{old} spawn:cut_start,unwound,ambiguous {left} mark", f"{old} mark"},
        )

    def test_a_switch_of_stacks_without_a_known_name(self):
        self.play("coroutine")
        stacks = collections.Counter()
        for text, count in self.stacks(self.names_in("stacks.c")).items():
            stacks[re.sub(r":\S*", "", text)] += count
        self.assertEqual(stacks, {"@2 play coroutine mark": 1000, "circle bar mark": 999})

    def test_a_million_tail_calls_stay_shallow(self):
        self.play("chain", "500000")
        depths = "SELECT max(depth) - min(depth) FROM calls WHERE function IN ('ping', 'pong')"
        self.assertEqual(self.value(depths), 1)
        counts = self.rows("SELECT calls FROM functions WHERE function GLOB 'p[io]ng' ORDER BY 1")
        self.assertEqual(counts, [["500000"], ["500001"]])

    def test_deep_recursion(self):
        self.play("recursion", "2000000")
        depth = "(SELECT depth FROM calls WHERE function = '{}')".format
        self.assertEqual(self.value(f"SELECT {depth('mark')} - {depth('recursion')}"), 2000002)
        [[calls, total]] = self.rows(
            "SELECT calls, total_insns FROM functions WHERE function = 'descend'"
        )
        self.assertEqual(int(calls), 2000001)
        self.assertGreater(self.value("SELECT count(*) FROM call_tree"), 100000)
        outermost = "SELECT insns FROM calls WHERE function = 'descend' LIMIT 1"
        self.assertEqual(int(total), self.value(outermost))

    def test_more_paths_than_the_tree_holds(self):
        self.play("paths", "20")
        counts = self.rows("SELECT calls FROM functions WHERE function IN ('left', 'right')")
        self.assertEqual(sorted(int(count) for [count] in counts), [2**20 - 1, 2**20])
        self.assertLessEqual(self.value("SELECT count(*) FROM call_tree"), 1000000)
        folded = "SELECT count(*) FROM call_tree WHERE function = '(folded paths)'"
        self.assertTrue(self.value(folded))

    @harness.needs("valgrind")
    def test_counts_agree_with_callgrind(self):
        program = self.compile("stacks.c", "-O0")
        options = "--tool=callgrind", "--compress-strings=no", "--separate-recs=1"
        for scene in "library", "indirect", "leap_outer":
            self.run_program("valgrind", *options, "--callgrind-out-file=counts", program, scene)
            text, expected = (self.folder / "counts").read_text(), collections.Counter()
            names = self.names_in("stacks.c")
            for name, count in re.findall(r"^cfn=(.*)\ncalls=(\d+)", text, re.MULTILINE):
                expected[name] += int(count) * (name in names)
            self.record(program, scene)
            rows = self.rows("SELECT function, calls FROM functions")
            self.assertEqual({name: int(n) for name, n in rows if name in names}, dict(+expected))


if __name__ == "__main__":
    harness.main()
