"""A recorded command behaves as it would alone, and its recording survives what happens to it."""

import os
import pty
import resource
import shutil
import signal
import stat
import unittest
from pathlib import Path

import harness
import record_support as support
from harness import BUILD, PTSCOPE, needs


@needs("gcc")
class Transparency(support.Case):
    def test_streams_and_status_are_the_commands(self):
        done = self.record("sh", "-c", "cat; echo oops >&2; exit 42", input="in", status=42).done
        self.assertEqual(done.stdout, "in")
        self.assertRegex(done.stderr, r"\Aoops\nptscope: recorded .*: ptscope \S*out.data\n\Z")

    def test_closed_streams_stay_closed(self):
        command = [*self.record_command, "sh", "-c", "echo 1 || echo 2 >&2 || exit 7"]
        self.run_program("sh", "-c", '"$@" <&- >&- 2>&-', "sh", *command, status=7)
        self.assertTrue(support.Recording(self.output).is_finished())

    @needs("bash")
    def test_a_program_inherits_what_it_would_natively(self):
        def set_up():
            resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        program = self.build("scenes.c")
        self.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        shell = "ulimit -n 150 && ulimit -Ss 4000 && exec -a -alias ./scenes surroundings"
        for setting in {}, {"LD_PRELOAD": "libm.so.6", "TMPDIR": "/nonexistent"}:
            for command in [program, "surroundings"], ["bash", "-c", shell]:
                with self.subTest(setting=setting, command=command):
                    options = {"env": self.env | setting, "preexec_fn": set_up}
                    native = self.run_program(*command, **options).stdout
                    self.assertEqual(self.record(*command, **options).done.stdout, native)

    def test_valgrinds_settings_and_messages_stay_out(self):
        (self.folder / ".valgrindrc").write_text("--no-such-option\n")
        self.env["VALGRIND_OPTS"] = "--nor-this"
        recording = self.record(self.build("faults.c"), "store", status=-signal.SIGSEGV)
        self.assertIn("Process terminating", recording.messages())
        self.assertNotIn("Process terminating", recording.done.stderr)

    def test_a_deep_stack_fits(self):
        def set_up():
            hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
            resource.setrlimit(resource.RLIMIT_STACK, (128 << 20, hard))

        self.record(self.build("scenes.c"), "stack", 100, preexec_fn=set_up)

    def test_many_threads_fit(self):
        recording = self.record(self.build("scenes.c"), "threads", 1200, 0)
        self.assertEqual(len(recording.streams), 1201)

    @needs("perf")
    def test_closing_everything_and_dropping_root_loses_nothing(self):
        program = self.build("scenes.c")
        self.folder.chmod(0o755)
        self.record(program, "shed", program, "marks", 5)
        self.assertEqual(self.marks(program), [5])

    def test_scripts_run_and_failed_execs_return(self):
        for name, line in ("good", "#!/bin/sh"), ("bad", "#!/nonexistent"):
            (self.folder / name).write_text(f"{line}\n./bad 2>&-; echo $0 $?\n")
            (self.folder / name).chmod(0o700)
        self.assertEqual(self.record("./good").done.stdout, "./good 127\n")


@needs("gcc")
class Shortcomings(support.Case):
    def check_obstacle(self, program, cause, remedy):
        """It is refused as the command, and runs natively as a child."""
        done = self.run_program(*self.record_command, program, status=126)
        self.assertRegex(done.stderr, f"{cause}.*\nhint: .*{remedy}")
        self.assertFalse(self.output.exists())

        native = self.run_program(program, status=None).returncode
        recording = self.record("sh", "-c", f"{program}; echo $?")
        self.assertEqual(recording.done.stdout, f"{native}\n")
        for text in recording.done.stderr, recording.messages():
            self.assertRegex(text, f"ran natively.*{cause}.*{remedy}")

    def build_or_skip(self, flag):
        try:
            return self.build("scenes.c", flag)
        except AssertionError:
            raise unittest.SkipTest(f"gcc cannot link with {flag}") from None

    def test_setuid(self):
        program = self.build("scenes.c")
        program.chmod(0o4755)
        self.check_obstacle(program, "setuid", "plain copy")

    def test_32_bit(self):
        self.check_obstacle(self.build_or_skip("-m32"), "32-bit", "-m32")

    def test_asan(self):
        self.check_obstacle(self.build_or_skip("-fsanitize=address"), "ASan", "-fsanitize")

    def test_a_recording_within_a_recording(self):
        done = self.record("env", PTSCOPE, "record", "-o", "inner.data", "echo", "hello").done
        self.assertEqual(done.stdout, "hello\n")
        self.assertIn("ran natively", done.stderr)
        self.assertEqual(support.Recording(self.folder / "inner.data").names(), ["echo"])

    def test_avx512(self):
        done = self.record(self.build("faults.c"), "avx512", status=-signal.SIGILL).done
        self.assertRegex(done.stderr, "AVX-512.*-mno-avx512f")

    def test_a_missing_system_call(self):
        done = self.record(self.build("scenes.c"), "syscall", 999).done
        self.assertEqual(done.stdout, "1\n")
        self.assertRegex(done.stderr, "lacks the system call 999.*newer Valgrind")

    def test_what_valgrind_does_differently_is_named(self):
        program = self.build("limits.c", "-lm")
        for kind, status, words in [
            ("reserve", 1, "large mmap failed; .*reserve less"),
            ("memfd", 1, "fexecve a memfd.*; .*has a name"),
            ("traps", 0, "no SIGFPE; .*isfinite"),
            ("rounding", 0, "ignores fesetround.*; .*last bit"),
            ("flush", 0, "denormal.*; .*-ffast-math"),
        ]:
            with self.subTest(kind):
                done = self.record(program, kind, status=status).done
                self.assertRegex(done.stderr, rf"\Aptscope: .*{words}.*\nptscope: recorded")
        self.assertRegex(self.record(program).done.stderr, r"\Aptscope: recorded")

    def test_too_many_threads(self):
        program = self.build("scenes.c")
        self.record(program, "threads", 3, 0, flags=["--max-threads=4"])
        done = self.record(program, "threads", 4, 0, flags=["--max-threads=4"], status=1).done
        self.assertRegex(done.stderr, "more threads.*--max-threads")

    def test_too_many_mappings(self):
        done = self.record(self.build("scenes.c"), "mappings", 31000, status=1).done
        self.assertRegex(done.stderr, r"\Aptscope: .*memory mappings.*\nptscope: recorded")

    def test_a_command_that_cannot_run(self):
        (self.folder / "text").write_text("")
        for command, status, words in [
            ("no-such-program", 127, "No such file"),
            ("./text", 126, "Permission denied"),
            ("./", 126, "directory"),
        ]:
            done = self.run_program(*self.record_command, command, status=status)
            self.assertRegex(done.stderr, f"{words}.*\nhint: ")
        self.assertFalse(self.output.exists())


@needs("gcc", "perf")
class Endings(support.Case):
    def setUp(self):
        super().setUp()
        self.program = self.build("scenes.c")

    def start_waiting(self, scene="wait", marks="1000", **options):
        process = self.start(self.program, scene, marks, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def child_named(self, process, name):
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        if not children.exists():
            self.skipTest("this kernel does not list a process's children")
        names = {Path(f"/proc/{pid}/comm").read_text(): pid for pid in children.read_text().split()}
        return int(names[name + "\n"])

    def test_ctrl_c(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        # Opening a terminal makes it the controlling one of a new session.
        self.record_command[:0] = ["sh", "-c", f'exec "$@" <{os.ttyname(terminal)}', "sh"]
        process = self.start_waiting(detach=os.setsid)
        os.write(master, b"\x03")
        self.assertEqual(process.wait(), -signal.SIGINT)
        recording = support.Recording(self.output)
        self.assertTrue(recording.is_finished())
        self.assertEqual([s[:2] for s in recording.signals()], [(signal.SIGINT, support.FATAL)])
        self.assertEqual(self.marks(self.program), [1000])

    def test_a_stop_signal_stops_the_program_whether_it_waits_or_runs(self):
        flag = self.folder / "flag"
        flag.write_bytes(b"\0")
        script = f"echo $$; trap : TSTP; trap - TSTP; read _ && exec {self.program} spin 1"
        process = self.start("sh", "-c", script)
        pid = int(process.stdout.readline())
        self.addCleanup(os.kill, pid, signal.SIGKILL)

        def is_in(state):
            return Path(f"/proc/{pid}/stat").read_text().split()[2] == state

        support.wait_until(lambda: (0, None) in self.recent_syscalls()[-1:])
        os.kill(pid, signal.SIGTSTP)
        support.wait_until(lambda: is_in("T"))
        os.kill(pid, signal.SIGCONT)
        print(file=process.stdin, flush=True)
        support.wait_until(lambda: flag.read_bytes() == b"\1")
        os.kill(pid, signal.SIGTSTP)
        support.wait_until(lambda: is_in("T"))

    def test_a_full_ring_holds_the_program_up_and_says_so(self):
        process = self.start_waiting(marks="400000")
        program = self.child_named(process, "scenes")
        collector = self.child_named(process, "ptscope-collect")
        os.kill(collector, signal.SIGSTOP)
        try:
            print(file=process.stdin, flush=True)
            in_recvmsg = "47 "
            support.wait_until(
                lambda: Path(f"/proc/{program}/syscall").read_text().startswith(in_recvmsg)
            )
        finally:
            os.kill(collector, signal.SIGCONT)
        self.assertEqual(process.wait(), 0)
        self.assertTrue(any(ip for _, ip in support.Recording(self.output).remarks(support.BEHIND)))
        mark = self.symbol(self.program, "mark")
        query = f"select count(*) n from instructions where ip = {mark}"
        self.assertEqual(self.sql(self.output, query), [{"n": 800000}])

    def test_sigterm_is_passed_on(self):
        process = self.start_waiting()
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(support.Recording(self.output).statuses(), [signal.SIGTERM])

    def check_sigkill(self, kill):
        flag = self.folder / "flag"
        flag.write_bytes(b"\0")
        process = self.start(self.program, "spin", "1000")
        support.wait_until(lambda: flag.read_bytes() == b"\1")
        kill(process)
        self.assertEqual(process.wait(), -signal.SIGKILL)
        [stream] = self.finished().streams.values()
        ending = [packet.name for packet in support.packets(stream)][-2:]
        self.assertIn(ending, (["FUP", "PGD"], ["PGD", "MNT"]))
        [marks] = self.marks(self.program)
        self.assertIn(marks, range(1000 - 128 // 4, 1000 + 1))  # each takes four bytes
        self.assertEqual(self.sql(self.output, "select * from errors"), [])

    def test_sigkill_of_the_program(self):
        self.check_sigkill(lambda p: os.kill(self.child_named(p, "scenes"), signal.SIGKILL))
        self.assertEqual(self.finished().statuses(), [signal.SIGKILL])

    def test_sigkill_of_the_whole_group(self):
        self.check_sigkill(lambda process: os.killpg(process.pid, signal.SIGKILL))

    def test_sigkill_of_ptscope(self):
        process = self.start_waiting()
        process.kill()
        self.assertEqual(process.communicate("\n")[0], "done\n")
        self.finished()
        self.assertEqual(self.marks(self.program), [2000])

    def test_the_program_outlives_the_collector(self):
        process = self.start_waiting(marks="5000000")
        os.kill(self.child_named(process, "ptscope-collect"), signal.SIGKILL)
        output, errors = process.communicate("\n")
        self.assertEqual((output, process.returncode), ("done\n", 1))
        self.assertIn("cut short", errors)

    def test_the_file_is_written_as_it_goes(self):
        self.start_waiting()
        support.wait_until(lambda: (0, None) in self.recent_syscalls()[-1:])
        self.assertEqual(self.marks(self.program), [1000])

    def recent_syscalls(self):
        """Empty until the program has said that it is ready."""
        calls = support.Recording(self.output).remarks(support.SYSCALL)
        return calls if (1, None) in calls else []

    def test_a_daemon_is_recorded_after_ptscope_returns(self):
        process = self.start_waiting("daemon")
        self.assertEqual(process.wait(), 0)
        self.assertIn("still run", process.stderr.read())
        self.assertFalse(support.Recording(self.output).is_finished())
        process.stdin.close()
        self.finished()
        self.assertEqual(self.marks(self.program), [2000])


@needs("gcc")
class Output(support.Case):
    def test_default_names_are_new_and_private(self):
        for name in "true.data", "true.2.data":
            self.assertIn(f"ptscope {name}", self.ptscope("record", "true", umask=0).stderr)
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), 0o600)

    def test_the_suggested_command_opens_the_file(self):
        for name in "info", "help", "-x":
            self.assertIn(f"ptscope ./{name}\n", self.ptscope("record", "-o", name, "true").stderr)

    def test_replaced_files_are_kept(self):
        self.output.write_text("first")
        self.assertIn("out.data.1", self.run_program(*self.record_command, "true").stderr)
        second = self.output.read_bytes()
        self.run_program(*self.record_command, "true")
        self.assertEqual((self.folder / "out.data.1").read_text(), "first")
        self.assertTrue((self.folder / "out.data.2").read_bytes() == second)

    def test_no_output_is_its_own_input(self):
        shutil.copy(shutil.which("true"), self.output)
        before = self.output.read_bytes()
        with self.output.open() as file:
            for command, options in [
                (["./out.data"], {}),
                (["cat", "out.data"], {}),
                (["dd", "if=out.data"], {}),
                (["cat"], {"stdin": file}),
            ]:
                done = self.run_program(*self.record_command, *command, status=1, **options)
                self.assertRegex(done.stderr, "cannot record to.*\nhint: ")
        self.assertEqual(list(self.folder.iterdir()), [self.output])
        self.assertTrue(self.output.read_bytes() == before)

    def test_only_regular_files_are_replaced(self):
        os.mkfifo(self.folder / "fifo")
        (self.folder / "link").symlink_to("target")
        for name in "fifo", "link", ".", "missing/file":
            self.assertIn("hint: ", self.ptscope("record", "-o", name, "true", status=1).stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["fifo", "link"])

    def check_stop(self, recording, cause):
        self.assertEqual(recording.done.stdout, "ready\ndone\nafter\n")
        for text in recording.done.stderr, recording.messages():
            self.assertRegex(text, f"recording stopped at .* the program ran on: {cause}")
        self.assertTrue(recording.is_finished())
        self.assertEqual(recording.statuses(), [0])
        self.assertEqual(len(recording.remarks(support.STOPPED)), 2)
        self.assertLessEqual(self.output.stat().st_size, 4 << 20)
        self.assertGreater(self.output.stat().st_size, 3 << 20)

    def long_command(self):
        return "sh", "-c", f"{self.build('scenes.c')} wait 3000000; /bin/echo after"

    @needs("perf")
    def test_recording_stops_at_the_size_limit(self):
        self.check_stop(self.record(*self.long_command(), flags=["--max-size=4M"]), "that is the")
        done = self.run_program("perf", "script", "-i", self.output, "--itrace=e")
        self.assertEqual(done.stdout + done.stderr, "")

    def test_code_is_kept_when_its_file_does_not_fit(self):
        recording = self.record(self.build("scenes.c"), "marks", 1, flags=["--max-size=1M"])
        self.assertRegex(recording.done.stderr, "libc.*does not fit")
        self.assertEqual(recording.images("libc.so.6"), [])
        self.assertEqual(self.sql(self.output, "select * from errors"), [])

    def test_recording_stops_at_the_limit_on_files(self):
        def set_up():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

        self.check_stop(self.record(*self.long_command(), preexec_fn=set_up), "no file may")

    def test_recording_stops_before_the_disk_fills(self):
        script = '"$@" && cp disk/out.data . && echo fits >disk/more'
        self.record_command = [*self.with_disk("4M", script), "record", "-o", "disk/out.data"]
        self.check_stop(self.record(*self.long_command()), "the disk is nearly full")

    def test_a_disk_that_is_full_already_keeps_no_file(self):
        ptscope = self.with_disk("4k", 'echo >disk/filler; "$@"; ls disk')
        done = self.run_program(*ptscope, "record", "-o", "disk/out.data", "echo", "hi")
        self.assertEqual(done.stdout, "hi\nfiller\n")
        self.assertRegex(done.stderr, "nothing was recorded: .*No space")

    def test_bad_options(self):
        for option in "--max-size=1k", "--max-size=lots", "--max-threads=0", "--backend=magic":
            self.ptscope("record", option, "true", status=2)
        self.ptscope("record", status=2)
        self.ptscope("record", "-o", "-", "true", status=2)
        self.assertEqual(os.listdir(self.folder), [])

    @needs("make")
    def test_an_installed_ptscope_finds_its_helpers(self):
        self.run_program("make", "-C", BUILD, "install-exec", f"DESTDIR={self.folder}/root")
        [installed] = self.folder.glob("root/**/bin/ptscope")
        [emulator] = self.folder.glob("root/**/ptscope-emulator")
        self.run_program(installed, "record", emulator.with_name("kvd"))


class Unpacking(support.Case):
    """The code in a recording decodes whatever state the cache is in."""

    def setUp(self):
        super().setUp()
        self.record("true")
        self.reindex = ["index", self.output, "--force"]

    def test_a_torn_copy_is_unpacked_again(self):
        self.ptscope(*self.reindex)
        for size in 0, 4096:
            for copy in (self.folder / ".cache/ptscope/files").iterdir():
                os.truncate(copy, size)
            self.assertRegex(self.ptscope(*self.reindex).stderr, r"\Aptscope: indexed .* no gaps")

    def test_no_folder_can_be_written(self):
        self.env |= {"XDG_CACHE_HOME": str(self.output), "TMPDIR": str(self.output)}
        self.assertRegex(self.ptscope(*self.reindex).stderr, r"\Aptscope: indexed .* no gaps")

    def test_every_folder_is_full(self):
        self.env |= dict.fromkeys(["XDG_CACHE_HOME", "TMPDIR"], str(self.folder / "disk"))
        done = self.run_program(*self.with_disk("8k", '"$@"'), *self.reindex)
        self.assertRegex(done.stderr, r"\Aptscope: indexed .* no gaps")


if __name__ == "__main__":
    harness.main()
