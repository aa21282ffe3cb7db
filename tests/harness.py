"""What the tests that drive the built program share."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PTSCOPE_BUILD", SOURCE / "build"))
PTSCOPE = str(BUILD / "ptscope")
TIMEOUT = 300


def needs(*programs):
    """Skip, saying why, unless these programs are installed."""
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


class Case(unittest.TestCase):
    """A test with a folder of its own, which is also its home and working folder."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ptscope-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "LC_ALL": "C.UTF-8",
            # A sanitizer's report must not pass for the exit status of a clean refusal.
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
        }

    def run_program(self, *argv, status=0, **options):
        """Run to the end, and check the exit status unless `status` is None."""
        options = {"env": self.env, "cwd": self.folder, "timeout": TIMEOUT, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [str(word) for word in argv],
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
            **options,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"{argv}\n{done.stderr}")
        return done

    def ptscope(self, *argv, **options):
        return self.run_program(PTSCOPE, *argv, **options)

    def sql(self, recording, query):
        """The rows of a query, as dictionaries."""
        return json.loads(self.ptscope("sql", recording, query, "--format", "json").stdout)

    def synthesize(self, script, name="toy.data"):
        """Make a recording from a script in the language of synth_script.c."""
        maker = BUILD / "tests" / "synthesize"
        if not maker.exists():
            self.skipTest("synthetic recordings need cmocka")
        with open(self.folder / name, "wb") as out:
            subprocess.run([maker, script], stdout=out, env=self.env, check=True)
        return name

    def compile(self, source, *flags, name=None, compiler="gcc"):
        """Build a file of tests/programs into the test's folder."""
        output = self.folder / (name or Path(source).stem)
        path = SOURCE / "tests" / "programs" / source
        self.run_program(compiler, "-g", "-pthread", "-o", output, path, *flags)
        return output


def main():
    unittest.main(verbosity=2)
