"""The real program on a real terminal: what a canvas cannot show."""

import fcntl
import os
import pty
import resource
import select
import shlex
import shutil
import signal
import subprocess
import termios
import time

import harness
import images_support

PATIENCE = 60
ENTER_SCREEN, LEAVE_SCREEN, SHOW_CURSOR = b"\033[?1049h", b"\033[?1049l", b"\033[?25h"


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.env["TERM"] = "xterm"
        with open(self.folder / "toy.data", "wb") as recording:
            subprocess.run([harness.BUILD / "tests" / "ui_sample"], stdout=recording, check=True)

    def wait_until(self, condition, describe):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                self.fail(describe())
            time.sleep(0.01)


@harness.needs("tmux", "bash")
class InTmux(Case, images_support.ImagesTest):
    """With a shell in a tmux server of the test's own, so that the screen can be read."""

    def setUp(self):
        super().setUp()
        shell = ["env", "PS1=ready> ", "HISTFILE=", "bash", "--norc", "--noprofile"]
        self.tmux("new-session", "-d", "-x", 120, "-y", 32, *shell, ";", "set", "status", "off")
        self.addCleanup(self.tmux, "kill-server")
        self.see("ready>")

    def tmux(self, *argv):
        socket = self.folder / "tmux"
        return self.run_program("tmux", "-u", "-f", os.devnull, "-S", socket, *argv).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def see(self, *parts):
        """Wait for a line that has all of `parts`."""
        self.wait_until(
            lambda: any(all(p in line for p in parts) for line in self.screen().splitlines()),
            lambda: f"no line has {parts}:\n{self.screen()}",
        )

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def start(self, *options):
        self.press(shlex.join([harness.PTSCOPE, "toy.data", *options]), "Enter")
        self.see("? help")

    def test_a_whole_visit(self):
        self.press("stty -g >before", "Enter")
        self.start()
        self.see("instruction 0 of")
        self.press("j", "Down", "j")
        self.see("▶", "call", "parse")
        self.press("End")
        self.see("100%")
        self.press("Home", "e")
        self.see("▶", "gap · overflow")
        self.press("C-r", "switch_out", "Enter")
        self.see("▶", "off CPU")
        self.press("5", "F4", "pte_nomap", "Enter", "Enter")
        self.see("▶", "gap · pte_nomap")

        self.press(":100:405", "Enter", "J")
        self.see("worker 101 was running at ~0.300")
        self.press("K")
        self.see("instruction 405 of")

        self.tmux("resize-window", "-x", 80, "-y", 24)
        self.wait_until(lambda: self.screen().endswith("? help\n"), self.screen)
        self.assertNotIn("Stack", self.screen())
        self.see("instruction 405 of")

        self.press("q")
        self.see("ready>", "stty")
        self.press("echo status $?; stty -g | cmp - before && echo same modes $?", "Enter")
        self.see("status 0")
        self.see("same modes 0")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")

    def click(self, text, button=0):
        lines = self.screen().splitlines()
        y = next(y for y, line in enumerate(lines) if text in line)
        where = f"{button};{lines[y].index(text) + 1};{y + 1}"
        self.press("-l", f"\033[<{where}M\033[<{where}m")

    def takes_mouse(self):
        return self.tmux("display", "-p", "#{mouse_button_flag}") == "1\n"

    def test_the_views_of_calls_by_key_and_mouse(self):
        self.start("--at", "101:0")
        self.press("2", "H")
        self.see("of its caller's time")
        self.click("flame")
        self.see("whole recording")
        self.press("f", "Enter")
        self.see("#0", "write_out")

        self.assertTrue(self.takes_mouse())
        self.press("F2")
        self.see("the mouse is the terminal's")
        self.assertFalse(self.takes_mouse())
        self.press("F2", "C-z")
        self.see("Stopped")
        self.assertFalse(self.takes_mouse())
        self.press("fg", "Enter")
        self.wait_until(self.takes_mouse, self.screen)
        self.press("Q")
        self.wait_until(lambda: not self.takes_mouse(), self.screen)

    def open_real_program(self):
        source = self.folder / "steps;x.c"
        shutil.copy(harness.SOURCE / "tests" / "programs" / "steps.c", source)
        program = self.compile(source, "-Wl,-z,lazy", name="steps")
        self.ptscope("record", "--backend", "emulate", "-o", "toy.data", "--", program)
        editor = self.folder / "editor"
        editor.write_text('#!/bin/sh\necho "editing $1 ${2##*/}"; read -r _; echo >>"$2"\n')
        editor.chmod(0o700)
        self.press(shlex.join(["export", f"VISUAL={editor}"]), "Enter")
        self.start()
        self.press("/puts", "Enter", "u")
        self.see("▶", "call")
        return source

    @harness.needs("gcc")
    def test_steps_pass_over_stubs_and_lazy_binding(self):
        self.open_real_program()
        self.see("↳", "greet", "inlined")
        self.see("steps;x.c:6", "puts(greeting);")
        self.press("Enter")
        self.see("#0", "puts")
        self.press("u", ".")
        self.see("#0", "main")
        self.press(",", "j")
        self.see("▶", "jmp")
        self.press("u")
        self.see("▶", "call", "puts")

    @harness.needs("gcc")
    def test_the_editor_gets_the_terminal_and_its_change_is_noticed(self):
        source = self.open_real_program()
        self.press("v")
        self.see("editing +6 steps;x.c")
        self.assertFalse(self.takes_mouse())
        self.press("Enter")
        self.see("steps;x.c:6", "(file ")
        source.unlink()
        self.press("Q")
        self.see("ready>")
        self.start()
        self.press("/main", "Enter")
        self.see("steps;x.c:10", "(no source)")

    def test_keys_come_from_the_terminal_when_the_recording_is_piped_in(self):
        self.press(f"cat toy.data | {shlex.quote(str(harness.PTSCOPE))} -", "Enter")
        self.see("instruction 0 of")
        self.press("j")
        self.see("instruction 1 of")

    def test_overwriting_the_open_recording_is_explained(self):
        self.start()
        (self.folder / "toy.data").write_bytes(b"")
        self.press(":101:50%", "Enter")
        self.see("ptscope:", "overwritten")
        self.see("hint:", "open it again")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")

    def test_missing_code_is_listed_first_with_its_remedy(self):
        library = images_support.mmap("/nowhere/lib.so", build_id=images_support.ID)
        self.recording(library, host="elsewhere")
        self.tmux("resize-window", "-x", 80, "-y", 24)
        self.start()
        self.see(images_support.ID, "/nowhere/lib.so")
        self.see("ptscope pack")
        self.press("q")
        self.see("q quit")

    def test_suspending_gives_the_shell_back_and_keeps_the_place(self):
        self.start("--at", "101:77", "--ascii")
        self.press("C-z")
        self.see("Stopped")
        self.tmux("resize-window", "-x", 90, "-y", 20)
        self.press("fg", "Enter")
        self.wait_until(lambda: self.screen().endswith("? help\n"), self.screen)
        self.press("j")
        self.see("instruction 78 of")
        self.assertTrue(self.screen().isascii())


class OnPty(Case):
    """On a bare pseudo-terminal, so that the bytes and the modes can be read."""

    def start(self, *options, controls=True, **env):
        def prepare():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for number in signal.SIGINT, signal.SIGHUP:
                signal.signal(number, signal.SIG_DFL)
            if controls:
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        master, slave = pty.openpty()
        self.master = self.enterContext(open(master, "r+b", buffering=0))
        self.addCleanup(os.close, slave)
        self.modes = lambda: termios.tcgetattr(slave)
        self.usual_modes, self.output = self.modes(), b""
        self.child = subprocess.Popen(
            [harness.PTSCOPE, "toy.data", *options],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=self.folder,
            env={**self.env, **env},
            start_new_session=True,
            preexec_fn=prepare,
        )
        self.addCleanup(self.child.wait)
        self.addCleanup(self.child.kill)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += self.master.read(65536)
        return self.output

    def receive(self, wanted):
        self.wait_until(lambda: wanted in self.read(), lambda: f"no {wanted} in {self.output}")

    def finish(self):
        self.wait_until(lambda: self.read() and self.child.poll() is not None, self.read)
        self.assertEqual(self.modes(), self.usual_modes)
        return self.child.returncode

    def first_screen(self, *options, **env):
        self.start(*options, **env)
        self.receive(b"help")
        self.master.write(b"\003")
        self.assertEqual(self.finish(), 0)
        return self.read()

    def test_a_fatal_signal_restores_the_terminal(self):
        for name in "TERM", "HUP", "INT", "ABRT", "SEGV", "BUS":
            with self.subTest(name):
                number = signal.Signals["SIG" + name]
                self.start(ASAN_OPTIONS="handle_segv=0:handle_sigbus=0")
                self.receive(b"help")
                self.assertNotEqual(self.modes(), self.usual_modes)
                self.child.send_signal(number)
                self.assertEqual(self.finish(), -number)
                farewell = self.read().rpartition(b"help")[2]
                self.assertIn(LEAVE_SCREEN, farewell)
                self.assertIn(SHOW_CURSOR, farewell)

    def test_a_vanished_terminal_ends_it_even_without_sighup(self):
        self.start(controls=False)
        self.receive(b"help")
        self.master.close()
        self.assertEqual(self.child.wait(PATIENCE), 1)

    def test_copying_sends_the_position_to_the_clipboard(self):
        self.start("--at", "101:1234")
        self.receive(b"help")
        self.assertNotIn(b"\033]52", self.output)
        self.master.write(b"y")
        self.receive(b"\033]52;c;MTAxOjEyMzQ=\a")

    def test_an_unknown_escape_sequence_is_not_taken_for_keys(self):
        self.start()
        self.receive(b"help")
        self.master.write(b"\033[1;99Qjy")
        self.receive(b"\033]52;c;MTAwOjE=\a")

    def test_colour_is_used_unless_it_is_turned_off(self):
        cyan = b"\033[36m"
        self.assertIn(cyan, self.first_screen(NO_COLOR=""))
        self.assertNotIn(cyan, self.first_screen(NO_COLOR="1"))
        self.assertIn(cyan, self.first_screen("--color", "always", NO_COLOR="1"))
        self.assertNotIn(cyan, self.first_screen("--color", "never"))

    def test_a_theme_is_found_in_the_config_folder(self):
        themes = self.folder / ".config" / "ptscope" / "themes"
        themes.mkdir(parents=True)
        (themes / "mine.ini").write_text("[roles]\naddress = 179 yellow\n")
        self.assertIn(b"38;5;179m", self.first_screen("--theme", "mine", TERM="xterm-256color"))
        self.assertIn("no theme 'x'", self.ptscope("toy.data", "--theme=x", status=1).stderr)

    def test_a_locale_without_utf8_gets_ascii(self):
        self.assertFalse(self.first_screen().isascii())
        self.assertTrue(self.first_screen(LC_ALL="C").partition(ENTER_SCREEN)[2].isascii())

    def test_an_unfit_terminal_is_told_of_the_text_commands(self):
        for name in "dumb", "no-such-terminal", "":
            self.start(TERM=name)
            self.assertEqual(self.finish(), 1)
            self.assertIn(b"ptscope dump", self.read())
        self.assertIn("ptscope dump", self.ptscope("toy.data", status=1).stderr)

    def test_mistakes_are_explained_before_the_screen_opens(self):
        self.assertIn("neither a command nor a file", self.ptscope("inof", "x", status=1).stderr)
        self.assertIn("gone.data", self.ptscope("gone.data", status=1).stderr)
        self.assertIn("soon", self.ptscope("toy.data", "--at", "soon", status=2).stderr)


if __name__ == "__main__":
    harness.main()
