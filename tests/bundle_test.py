"""LLDB's trace bundles."""

import json
import shutil

import perf_data as perf
from harness import main
from perf_data import TOY, InputCase

# Packets hold only the low seven bytes of such a time.
PER_CPU = """at 0x300000000000000; set cpu-wide; cpu 3; process 100; thread 101;
    switch 100; psb; run 100; pause; psb; switch 101; psb; run 200; pause; psb; switch 0"""


class Bundles(InputCase):
    def setUp(self):
        super().setUp()
        self.bundle = self.folder / "bundle"
        self.bundle.mkdir()

    def describe(self, **members):
        shutil.copy(TOY, self.bundle / "a.out")
        self.module = {"systemPath": "/gone/toy", "file": "a.out", "loadAddress": 0x400000}
        cpu = {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4}
        self.root = {"type": "intel-pt", "cpuInfo": cpu, **members}

    def per_thread(self, script="process 100; run 500; pause"):
        packets = self.take_apart(script).packets(tid=100)
        (self.bundle / "100.pt").write_bytes(b"the end of an older segment" + packets + bytes(99))
        self.describe(cpus=None)
        threads = [{"tid": 100, "iptTrace": "100.pt"}]
        self.root["processes"] = [{"pid": 100, "threads": threads, "modules": [self.module]}]

    def per_cpu(self, zero=0):
        data = self.take_apart(PER_CPU)
        (self.bundle / "3.pt").write_bytes(data.packets(cpu=3))
        with open(self.bundle / "3.switches", "wb") as out:
            for kind, misc, body in data.of_kind(perf.SWITCH_CPU_WIDE):
                time = (perf.time_of(body) + zero) % 2**64
                out.write(perf.record(kind, body[:16] + time.to_bytes(8, "little"), misc))
        self.describe(
            cpus=[{"id": 3, "iptTrace": "3.pt", "contextSwitchTrace": "3.switches"}],
            tscPerfZeroConversion={"timeMult": 1, "timeShift": 0, "timeZero": zero},
        )

    def save(self):
        (self.bundle / "trace.json").write_text(json.dumps(self.root, indent=1))
        return "bundle/trace.json"

    def test_a_thread_has_its_own_trace(self):
        self.per_thread()
        self.assertEqual(self.addresses(self.save()), self.addresses("toy.data"))
        self.assertEqual(self.errors("bundle"), [])
        self.assertEqual(self.rows("bundle", "SELECT tid, comm FROM threads"), [(100, "toy")])

    def test_numbers_may_be_strings_and_modules_may_move(self):
        self.per_thread("process 100; on 0x7f0000001000; fup 0x7f0000001001; off")
        self.module["loadAddress"] = "0x7f0000000000"
        self.root["processes"][0]["pid"] = "100"
        self.assertEqual(self.rows(self.save(), "SELECT function FROM instructions"), [("main",)])

    def test_cpus_are_shared_out_by_their_switches(self):
        self.per_cpu(zero=2**64 - 1000)
        self.root["processes"] = [{"pid": 100, "threads": [{"tid": 100}], "modules": [self.module]}]
        self.assertEqual(self.counts(self.save()), {100: 100, 101: 200})
        self.ptscope("verify", "bundle")

    def test_the_kernel_is_placed_by_its_code(self):
        self.per_cpu()
        self.root["kernel"] = {"file": "a.out", "loadAddress": "0x401000"}
        self.assertEqual(self.counts(self.save()), {100: 100, 101: 200})
        del self.root["kernel"]["loadAddress"]
        self.assertEqual(self.counts(self.save()), {})

    def test_a_module_is_named_while_it_is_missing_and_used_once_it_is_not(self):
        self.per_thread()
        (self.bundle / "a.out").unlink()
        self.assertIn("no code for /gone/toy", self.ptscope("index", self.save()).stderr)
        self.ptscope("pack", "bundle", "-o", "packed.data")
        self.assertIn("no code for /gone/toy", self.ptscope("index", "packed.data").stderr)
        shutil.copy(TOY, self.bundle / "a.out")
        self.assertEqual(self.counts("bundle/trace.json"), {100: 500})

    def test_a_module_of_another_build_is_refused(self):
        self.per_thread()
        self.module["uuid"] = "6AA9A4E2-6F28-2F33-377D-59FECE874C71-5B41261A"
        self.assertIn("build id", self.ptscope("index", self.save()).stderr)
        self.assertEqual(self.counts("bundle/trace.json"), {})

    def test_a_packed_bundle_needs_none_of_its_files(self):
        self.per_thread()
        self.ptscope("pack", self.save(), "-o", "packed.data")
        self.assert_same("packed.data", "bundle")
        shutil.rmtree(self.bundle)
        self.ptscope("index", "packed.data", "--force")
        self.assertEqual(self.counts("packed.data"), {100: 500})

    def test_mistakes_are_named_with_their_place(self):
        self.per_thread()
        text = json.dumps(self.root)
        for old, new, message in [
            ('"intel-pt"', '"arm"', '"type" is not "intel-pt"'),
            ('"family": 6, ', "", 'cpuInfo: "family" is missing'),
            ('"pid": 100', '"pid": -1', 'processes[0]: "pid" is not a whole number'),
            ("4194304", "4194304.5", 'modules[0]: "loadAddress" is not'),
            ("4194304", "1" + "0" * 20, 'modules[0]: "loadAddress" is not'),
            ("100.pt", "101.pt", "threads[0]: cannot open"),
            ('[{"tid"', '[{"tid": 100}, {"tid"', "thread 100 is listed twice"),
            ('[{"pid"', '[7, {"pid"', "processes[0]: it is not an object"),
            ("null", "[{}]", '"tscPerfZeroConversion" is missing'),
            ("null", "\n\nnul", "line 3"),
        ]:
            with self.subTest(new=new):
                (self.bundle / "trace.json").write_text(text.replace(old, new))
                self.assertIn("hint:", self.assert_refused(message, "info", "bundle"))


if __name__ == "__main__":
    main()
