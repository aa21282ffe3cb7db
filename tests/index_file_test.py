"""An index is a cache: it is rebuilt when in doubt, and nothing else is ever harmed for it."""

import contextlib
import fcntl
import os
import pty
import resource
import shutil
import signal
import sqlite3
import subprocess

from harness import PTSCOPE, Case, main, needs

SCRIPT = "set psb-period 100; process 7; run 20000; pause"
NOBODY = 65534


class IndexFile(Case):
    def setUp(self):
        super().setUp()
        self.recording = self.folder / self.synthesize(SCRIPT)
        self.index = self.folder / "toy.data.sqlite"
        self.draft = self.folder / "toy.data.sqlite-partial"

    def assert_rebuilt(self, expected=20000):
        self.assertIn("indexed", self.ptscope("index", self.recording).stderr)
        self.assertIn("up to date", self.ptscope("index", self.recording).stderr)
        rows = self.sql(self.recording, "SELECT insn_count FROM threads")
        self.assertEqual(rows, [{"insn_count": expected}])
        self.assertFalse(self.draft.exists())

    def test_it_is_private_and_reused_unless_forced(self):
        self.assert_rebuilt()
        self.assertEqual(self.index.stat().st_mode & 0o777, 0o600)
        self.assertIn("indexed", self.ptscope("index", self.recording, "--force").stderr)

    @needs("sqlite3")
    def test_the_stock_shell_reads_it(self):
        self.assert_rebuilt()
        query = "PRAGMA integrity_check; SELECT kind FROM events LIMIT 1; SELECT count(*) FROM errors"
        self.assertEqual(self.run_program("sqlite3", self.index, query).stdout, "ok\nexec\n0\n")

    def test_a_stale_one_is_rebuilt_even_if_the_time_is_put_back(self):
        self.assert_rebuilt()
        before = self.recording.stat()
        self.synthesize("process 7; run 5; pause")
        os.utime(self.recording, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assert_rebuilt(5)

    def test_a_damaged_or_edited_one_is_rebuilt(self):
        self.assert_rebuilt()
        data = bytearray(self.index.read_bytes())
        data[-3] ^= 1
        self.index.write_bytes(data)
        self.assert_rebuilt()
        os.truncate(self.index, 5000)
        self.assert_rebuilt()
        with contextlib.closing(sqlite3.connect(self.index)) as db, db:
            db.execute("UPDATE threads SET insn_count = 1")
        self.assert_rebuilt()

    def test_an_abandoned_draft_is_taken_over(self):
        self.assert_rebuilt()
        self.index.rename(self.draft)
        self.assert_rebuilt()

    def test_what_is_not_ours_is_never_replaced(self):
        for path in (self.index, self.draft):
            with contextlib.closing(sqlite3.connect(path)) as db, db:
                db.execute("CREATE TABLE mine(x)")
            mine = path.read_bytes()
            said = self.ptscope("index", self.recording, "--force", status=1).stderr
            self.assertIn("in the way", said)
            self.assertEqual(path.read_bytes(), mine)
            path.unlink()

    def test_the_recording_cannot_be_its_own_index(self):
        whole = self.recording.read_bytes()
        for path in (self.index, self.draft):
            for link in (os.link, os.symlink):
                link(self.recording, path)
                self.ptscope("index", self.recording, status=1)
                self.assertEqual(self.recording.read_bytes(), whole)
                path.unlink()

    def test_a_full_disk_leaves_no_index(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        self.ptscope("index", self.recording, status=1, preexec_fn=limit)
        self.assertFalse(self.index.exists() or self.draft.exists())
        self.assert_rebuilt()

    def test_several_indexers_at_once_all_succeed(self):
        argv = [PTSCOPE, "dump", self.recording, "--at", "end", "--fields", "idx"]
        runs = [subprocess.Popen(argv, stdout=subprocess.PIPE, env=self.env) for _ in range(4)]
        self.assertEqual([run.communicate()[0] for run in runs], 4 * [b"19999\n"])
        self.assertFalse(self.draft.exists())

    def test_its_totals_come_in_any_format(self):
        for built in "1", "0":
            table = self.ptscope("index", self.recording, "--format=tsv").stdout
            row = dict(zip(*(line.split("\t") for line in table.splitlines())))
            self.assertEqual((row["gaps"], row["built"]), ("0", built))

    def test_waiting_is_shown_on_a_terminal(self):
        screen, terminal = pty.openpty()
        with open(self.draft, "wb") as draft, open(screen, "rb", 0) as shown:
            fcntl.flock(draft, fcntl.LOCK_EX)
            argv, env = [PTSCOPE, "index", self.recording], {**self.env, "TERM": "xterm"}
            with subprocess.Popen(argv, stderr=terminal, env=env) as run:
                os.close(terminal)
                self.assertIn(b"waiting for another", shown.read(100))
                fcntl.flock(draft, fcntl.LOCK_UN)
        self.assertEqual(run.returncode, 0)

    def test_a_read_only_folder_sends_it_to_the_cache(self):
        shelf = self.folder / "shelf"
        shelf.mkdir()
        recording = shutil.copy(self.recording, shelf)
        shelf.chmod(0o555)
        self.addCleanup(shelf.chmod, 0o755)
        program, user = PTSCOPE, {}
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
            program, user = shutil.copy(PTSCOPE, self.folder), {"user": NOBODY}

        self.assertIn("/.cache/", self.run_program(program, "index", recording, **user).stderr)
        self.assertIn("up to date", self.run_program(program, "index", recording, **user).stderr)
        self.assertEqual(os.listdir(shelf), ["toy.data"])


if __name__ == "__main__":
    main()
