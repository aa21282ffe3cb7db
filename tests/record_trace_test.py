"""The emulator's trace is exact, well formed, and comes with the code that ran."""

import os
import re
import signal
import struct
import subprocess
import time

import harness
import record_support as support
from harness import BUILD, needs
from record_support import FATAL, FAULT


@needs("gcc", "perf")
class Flow(support.Case):
    def test_every_instruction_is_as_the_processor_steps_it(self):
        program = self.compile("branches.S", "-static", "-nostdlib")
        stepped = self.run_program(self.compile("stepper.c"), program, status=None)
        if stepped.returncode == 77:
            self.skipTest("ptrace is not allowed here")
        recording = self.record(program)
        [traced] = self.perf_addresses().values()
        self.assertGreater(len(traced), 100_000)
        self.assertTrue(traced == [int(ip, 16) for ip in stepped.stdout.split()])
        self.assertEqual(
            [(number, flags) for number, flags, _ in recording.signals()],
            [(11, FAULT), (11, FAULT), (8, FAULT), (4, FAULT), (5, 0)]
            + [(11, FAULT), (11, FAULT), (11, FAULT), (10, 0)],
        )

    def test_each_thread_has_its_own_instructions(self):
        program = self.build("scenes.c")
        recording = self.record(program, "threads", 3, 15000)
        self.assertEqual(self.marks(program), [15000, 30000, 45000])
        self.assertEqual(len(recording.bodies(support.FORK)), 3)
        self.assertEqual(len(recording.bodies(support.EXIT)), 4)
        self.assertEqual(recording.names(), ["scenes", "named"])

    def test_a_hand_over_between_threads_is_marked(self):
        program = self.build("scenes.c")
        recording = self.record(program, "relay")
        self.assertTrue(any(ip for _, ip in recording.remarks(support.LOCK_WAIT)))
        self.assertEqual(len(self.perf_addresses()), 2)

    def test_fork_and_exec_are_followed(self):
        program = self.build("scenes.c")
        recording = self.record(program, "family")
        self.assertEqual(self.marks(program), [1, 2 + 3])
        self.assertEqual(recording.statuses(), [0, 0])
        self.assertEqual(len(recording.images("scenes")), 1)
        self.assertEqual(len(recording.images("libc.so.6")), 1)

    def test_a_pipeline_decodes(self):
        recording = self.record("sh", "-c", "echo b a | tr ' ' '\\n' | sort")
        self.assertEqual(recording.done.stdout, "a\nb\n")
        self.assertEqual(len(self.perf_addresses()), 4)
        self.assertEqual(sorted(recording.names()), ["sh", "sort", "tr"])

    def test_signals_interrupt_loops_and_system_calls(self):
        program = self.build("scenes.c")
        recording = self.record(program, "timer")
        ticks, marks = map(int, recording.done.stdout.split())
        self.assertEqual([s[:2] for s in recording.signals()], [(signal.SIGALRM, 0)] * ticks)
        [traced] = self.perf_addresses().values()
        self.assertEqual(traced.count(self.symbol(program, "tick")), ticks)
        self.assertEqual(traced.count(self.symbol(program, "mark")), marks)

    def test_a_crash_names_its_instruction_which_does_not_retire(self):
        program = self.build("faults.c")
        for kind, number, *in_thread in [
            ("store", signal.SIGSEGV),
            ("store", signal.SIGSEGV, "thread"),
            ("unused_load", signal.SIGSEGV),
            ("division", signal.SIGFPE),
            ("illegal", signal.SIGILL),
        ]:
            with self.subTest(kind=kind, in_thread=in_thread):
                recording = self.record(program, kind, *in_thread, status=-number)
                at = self.symbol(program, f"at_{kind}")
                self.assertEqual(recording.signals(), [(number, FATAL | FAULT, at)])
                address = 16 if number == signal.SIGSEGV else at
                self.assertEqual(recording.remarks(support.FAULT_ADDRESS), [(address, at)])
                self.assertEqual(recording.statuses(), [number])
                last = [ips[-1] for ips in self.perf_addresses().values()]
                self.assertIn(self.symbol(program, f"before_{kind}"), last)
                self.assertEqual(recording.done.stderr.count("\n"), 1)

    def test_abort_is_fatal_but_no_fault(self):
        recording = self.record(self.build("faults.c"), "abort", status=-signal.SIGABRT)
        self.assertEqual([s[:2] for s in recording.signals()], [(signal.SIGABRT, FATAL)])

    def test_a_program_can_resume_after_a_fault(self):
        self.assertEqual(self.record(self.build("faults.c"), "resumed").done.stdout, "42\n")


@needs("gcc")
class RoundTrip(support.Case):
    """What ptscope reads back from its own recordings."""

    def addresses(self, tid):
        self.assertEqual(self.sql(self.output, "select * from errors"), [])
        dump = self.ptscope("dump", self.output, f"--at={tid}:0", "--fields=ip", "--no-header")
        return [int(ip, 16) for ip in dump.stdout.split()]

    def only_thread(self):
        [thread] = self.sql(self.output, "select tid from threads")
        return self.addresses(thread["tid"])

    @needs("perf")
    def test_ptscope_and_perf_agree(self):
        scenes = self.build("scenes.c")
        for command in [
            [self.compile("branches.S", "-static", "-nostdlib")],
            [scenes, "threads", 3, 15000],
            [scenes, "timer"],
            ["sh", "-c", "echo b a | tr a b | sort"],
        ]:
            with self.subTest(command):
                self.record(*command)
                expected = self.perf_addresses()
                rows = self.sql(self.output, "select tid, insn_count from threads")
                self.assertEqual(
                    {row["tid"]: row["insn_count"] for row in rows},
                    {tid: len(ips) for tid, ips in expected.items()},
                )
                for tid, ips in expected.items():
                    self.assertTrue(self.addresses(tid) == ips)

    def test_files_decode_after_they_are_replaced_and_deleted(self):
        program = self.build("scenes.c")
        first = self.compile("plugin.c", "-shared", "-fPIC", name="a.so")
        second = self.compile("plugin.c", "-shared", "-fPIC", "-DNAME=other", "-DROUNDS=2")
        self.record(program, "plugins", first, second, first)
        program.write_bytes(b"rebuilt")
        query = """select function from instructions
                   where function in ('first', 'other', 'plugins') and disasm = 'ret'"""
        self.assertEqual(
            [row["function"] for row in self.sql(self.output, query)],
            ["first", "other", "other", "first", "plugins"],
        )

    def test_a_debug_file_beside_the_program_outlives_a_rebuild_and_a_pack(self):
        program = self.compile("lines.c", "-g")
        debug = program.with_suffix(".debug")
        self.run_program("objcopy", "--only-keep-debug", program, debug)
        self.run_program("objcopy", "-S", f"--add-gnu-debuglink={debug}", program)
        self.record(program)
        debug.unlink()
        packed = self.folder / "packed.data"
        self.ptscope("pack", self.output, "-o", packed)
        query = "select file from instructions where function = 'main' limit 1"
        for recording in self.output, packed:
            self.assertRegex(self.sql(recording, query)[0]["file"], r"/lines\.c$")

    def test_rewritten_code_decodes_as_it_ran(self):
        program = self.build("rewrite.c")
        first, second = [0, 5] * 2, [0, 1, 6] * 2
        for kind, offsets in [
            ("anonymous", first + second + first),
            ("overlapping", first + [1, 6] * 2 + first),
            ("shared", first + second + first),
            ("file", [0, 5] + first + second + first),
        ]:
            with self.subTest(kind):
                code = int(self.record(program, kind).done.stdout.split()[0], 16)
                ran = [ip - code for ip in self.only_thread() if code <= ip < code + 16]
                self.assertEqual(ran, offsets)

    def test_a_call_of_null_retires_and_then_faults(self):
        program = self.build("faults.c")
        self.record(program, "null_call", status=-signal.SIGSEGV)
        self.assertEqual(self.only_thread()[-1], self.symbol(program, "at_null_call"))
        [event] = self.sql(self.output, "select detail from events where kind = 'signal'")
        self.assertRegex(event["detail"], "SIGSEGV, fatal.*0x0$")

    def test_a_vsyscall_leaves_no_gap(self):
        recording = self.record(self.build("scenes.c"), "vsyscall")
        self.assertEqual(recording.done.stdout, "1\n")
        self.assertEqual(len(recording.remarks(support.REDIRECT)), 1)
        self.assertTrue(self.only_thread())


@needs("gcc")
class Cycles(support.Case):
    """Code that goes round with no conditional or indirect branch."""

    def passes(self, *argv):
        """By the program's own count, and by the index."""
        program = self.build("cycles.c")
        self.recording = self.record(program, *argv)
        self.at = self.symbol(program, f"at_{argv[0]}")
        [row] = self.sql(self.output, f"select count(*) n from instructions where ip = {self.at}")
        self.ptscope("verify", self.output)
        return int(self.recording.done.stdout), row["n"]

    def missing_rounds(self):
        errors = self.sql(self.output, "select name, message from errors")
        self.assertEqual({error["name"] for error in errors} - {"missing_rounds"}, set())
        return sum(int(error["message"].split()[0]) for error in errors)

    @needs("perf")
    def test_every_round_is_in_the_trace(self):
        for kind in "recursion", "mutual", "loop", "midway", "lengthy":
            with self.subTest(kind):
                true, indexed = self.passes(kind, 300)
                self.assertGreaterEqual(true, 600)
                self.assertEqual((indexed, self.missing_rounds()), (true, 0))
                [traced] = self.perf_addresses().values()
                self.assertEqual(traced.count(self.at), true)
                self.assertEqual(self.recording.done.stderr.count("\n"), 1)

    def test_rounds_past_the_limit_are_counted_in_gaps(self):
        for argv in ["timed"], ["loop", 1_500_000]:
            with self.subTest(argv):
                true, indexed = self.passes(*argv)
                self.assertEqual(indexed + self.missing_rounds(), true)
        self.assertGreater(indexed, 1 << 20)
        self.assertLess(indexed, true)
        self.assertIn("missing_rounds", self.recording.done.stderr)

    def test_a_jump_to_itself_is_a_gap(self):
        program = self.build("cycles.c")
        for kind in "alone", "turns":
            recording = self.record(program, kind)
            self.assertIn("missing_rounds", recording.messages())
            counts = [count for count, _ in recording.remarks(support.MISSING_ROUNDS)]
            self.assertEqual(self.missing_rounds(), sum(counts))
            self.assertGreater(sum(counts), 1000)
            self.ptscope("verify", self.output)


@needs("gcc")
class Format(support.Case):
    GRAMMAR = re.compile(
        r"((PSB TSC PSBEND |TSC |MNT )*TSC (MODE )?PGE "
        r"(TIP |TSC |PSB TSC MODE FUP PSBEND )*TSC (FUP )?PGD (TSC )?MNT )+(TSC |MNT )*"
    )

    def test_streams_are_well_formed(self):
        recording = self.record(BUILD / "libexec/kvd")
        self.assertEqual(len(recording.streams), 5)
        for stream in recording.streams.values():
            packets = list(support.packets(stream))
            self.assertTrue(self.GRAMMAR.fullmatch("".join(p.name + " " for p in packets)))
            times = [p.value for p in packets if p.name == "TSC"]
            self.assertEqual(times, sorted(times))
            cuts = [p.offset for p in packets if p.name == "PSB"] + [len(stream)]
            self.assertEqual(cuts[0], 0)
            self.assertLessEqual(max(b - a for a, b in zip(cuts, cuts[1:])), 16 << 10)

    def test_the_file_describes_itself_and_its_clock_is_true(self):
        before = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW), time.time_ns()
        recording = self.record("sleep", "0.1")
        after = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW), time.time_ns()

        self.assertEqual((recording.own[0][0], recording.own[-1][0]), (support.BEGIN, support.END))
        meta = recording.meta()
        self.assertEqual((meta["backend"], meta["arch"]), ("emulate", "x86_64"))
        self.assertEqual(meta["command"], "sleep 0.1")
        self.assertTrue(before[1] < int(meta["start_wall_ns"]) < after[1])
        [stream] = recording.streams.values()
        times = [recording.perf_time(p.value) for p in support.packets(stream) if p.name == "TSC"]
        self.assertTrue(before[0] < int(meta["start_time"]) < times[0] < times[-1] < after[0])
        self.assertGreater(max(b - a for a, b in zip(times, times[1:])), 0.099e9)
        self.assertIn(230, [number for number, _ in recording.remarks(support.SYSCALL)])

    def test_the_example_has_one_slow_worker(self):
        recording = self.record(BUILD / "libexec/kvd")
        self.assertRegex(recording.done.stdout, r"worker-1: 600 requests.*\nworker-2: 600")
        self.assertEqual(
            sorted(recording.names()), ["compactor", "flusher", "kvd", "worker-1", "worker-2"]
        )


@needs("gcc", "zstd")
class Code(support.Case):
    FIRST, SECOND = bytes.fromhex("b801000000c3cc"), bytes.fromhex("90b802000000c3")

    def unpack(self, image):
        return subprocess.run(["zstd", "-d"], input=image, capture_output=True, check=True).stdout

    def test_each_version_of_a_library_is_kept_once(self):
        first = self.compile("plugin.c", "-shared", "-fPIC", name="a.so")
        second = self.compile("plugin.c", "-shared", "-fPIC", "-DNAME=other", "-DROUNDS=2")
        recording = self.record(self.build("scenes.c"), "plugins", first, second, first)
        self.assertEqual(recording.done.stdout.split(), ["1", "2", "1"])
        self.assertTrue(
            [self.unpack(image) for image in recording.images("loaded.so")]
            == [first.read_bytes(), second.read_bytes()]
        )
        maps = [body for body in recording.bodies(support.MMAP2) if b"loaded.so" in body]
        self.assertEqual([struct.unpack_from("<Q", body, 48)[0] for body in maps], [0, 1, 0])

    def versions_at(self, recording, address):
        """What a reader finds there after each change."""
        memory, versions = bytearray(self.FIRST), []
        for _, start, code in sorted(recording.code()):
            for i in range(len(memory)):
                if start <= address + i < start + len(code):
                    memory[i] = code[address + i - start]
            versions.append(bytes(memory))
        return versions

    def test_rewritten_code_runs_and_is_kept_by_version(self):
        program = self.build("rewrite.c")
        for kind in "anonymous", "overlapping", "shared", "file":
            with self.subTest(kind):
                recording = self.record(program, kind)
                address, *results = recording.done.stdout.split()
                self.assertEqual(results, list("112211"))
                self.assertEqual(
                    self.versions_at(recording, int(address, 16)),
                    [self.FIRST, self.SECOND, self.FIRST][kind == "file" :],
                )

    @needs("objcopy", "readelf")
    def test_huge_debug_sections_stay_behind(self):
        program = self.build("scenes.c")
        (self.folder / "bulk").write_bytes(os.urandom(1 << 20) * 65)
        self.run_program("objcopy", "--add-section", ".debug_macro=bulk", program)
        [image] = self.record(program, "marks", 1).images("scenes")
        self.assertLess(len(image), 1 << 20)

        stored = self.folder / "stored"
        stored.write_bytes(self.unpack(image))
        self.assertEqual(self.symbol(stored, "mark"), self.symbol(program, "mark"))
        self.assertRegex(self.run_program("readelf", "-SW", stored).stdout, r"_info +NOBITS")


if __name__ == "__main__":
    harness.main()
