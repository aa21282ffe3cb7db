"""`ptscope pack`, of recordings and of raw PT."""

import json
import os
import resource
import shutil
import signal
import struct

import perf_data as perf
from harness import main, needs
from perf_data import PSB, TOY, InputCase

PSBEND, MODE_32, MODE_64 = b"\x02\x23", b"\x99\x02", b"\x99\x01"
TIP, FUP, TIP_PGD_WITHOUT_IP = 0x0D, 0x1D, b"\x01"
CMDLINE = 11


def at(kind, address):
    return struct.pack("<BQ", kind | 0xC0, address)


def start(address, mode=MODE_64):
    return PSB + mode + at(FUP, address) + PSBEND


class Recordings(InputCase):
    def pack(self, recording, *options):
        done = self.ptscope("pack", recording, "-o", "packed.data", "--format", "json", *options)
        self.stderr = done.stderr
        return [row["embedded"] for row in json.loads(done.stdout)]

    def test_it_holds_what_ran_and_nothing_else(self):
        ran, idle, secret = (self.folder / name for name in ["ran", "idle", "secret"])
        shutil.copy(TOY, ran)
        shutil.copy(TOY, idle)
        secret.write_bytes(b"\xff\xe0 a password")
        recording = self.synthesize(
            f"""cpu 0; process 100; map 0x400000 0x2000 {ran}; map 0x7000 0x1000 {idle};
            map 0x9000 0x1000 {secret}; switch 100; run 900; pause; on 0x9000; off 0x1"""
        )
        self.assertEqual(self.pack(recording), [str(ran)])
        self.assertIn(f"left out {secret}", self.stderr)
        self.assertEqual((self.folder / "packed.data").stat().st_mode & 0o777, 0o600)
        self.assert_same("packed.data", recording)

        ran.unlink()
        secret.unlink()
        stderr = self.ptscope("index", "packed.data", "--force").stderr
        self.assertIn("ran may not be the code that ran", stderr)
        self.assertEqual(self.counts("packed.data"), {100: 900})

    def test_code_and_names_from_a_jitdump_survive(self):
        dump = self.folder / "jit-100.dump"
        load = struct.pack("<2I4Q", 100, 100, 0x9000, 0x9000, 3, 1) + b"hot\0\x90\xff\xe0"
        header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 0, 1)
        dump.write_bytes(header + struct.pack("<2IQ", 0, 16 + len(load), 1000001) + load)
        script = f"process 100; map 0x7000 0x1000 {dump}; wait 9; on 0x9000; off 0x1"
        self.assertEqual(self.pack(self.synthesize(script)), [str(dump)])
        dump.unlink()
        query = "SELECT function, disasm FROM instructions"
        self.assertEqual(self.rows("packed.data", query), [("hot", "nop"), ("hot", "jmp rax")])

    def test_code_and_names_from_a_kcore_folder_survive(self):
        text, folder = 0xFFFFFFFF81000000, self.folder / "perf.data" / "kcore_dir"
        data = self.take_apart(f"process 100; on {text + 1}; off 0x1")
        mmap = struct.pack("<2i3Q24s", -1, 0, text, 4, text, b"[kernel.kallsyms]_text")
        data.records.append([perf.MMAP, perf.IN_KERNEL, mmap + perf.sample_id()])
        folder.mkdir(parents=True)
        self.write(data, "perf.data/data")
        elf = struct.pack("<16s2HI8xQ12x3H6x", b"\x7fELF\2\1\1", 4, 62, 1, 64, 64, 56, 1)
        segment = struct.pack("<2I6Q", 1, 7, 120, text, 0, 4, 4, 1)
        (folder / "kcore").write_bytes(elf + segment + b"\xcc\x90\xff\xe0")
        (folder / "kallsyms").write_text(f"{text:x} T _text\n{text + 1:x} T schedule\n")

        self.pack("perf.data")
        self.assert_same("packed.data", "perf.data")
        shutil.rmtree(self.folder / "perf.data")
        self.ptscope("index", "packed.data", "--force")
        functions = self.rows("packed.data", "SELECT function FROM instructions")
        self.assertEqual(functions, [("schedule",)] * 2)

    def test_gaps_and_generated_code_survive(self):
        recording = self.synthesize(
            """set cyc; set psb-period 99; process 100; run 700; cut 3; ovf main; run 300; lose;
            run 200; pause; code 0x9000 90 ff e0; wait 9; on 0x9000; off 0x1; exit"""
        )
        self.pack(recording)
        self.assert_same("packed.data", recording)
        self.assertEqual([error[2] for error in self.errors(recording)], ["overflow", "lost_data"])
        self.assertNotIn("cut short", self.ptscope("index", "packed.data").stderr)

    def test_a_recording_that_was_cut_short_still_says_so(self):
        whole = (self.folder / self.synthesize("process 100; run 900; pause")).read_bytes()
        self.pack(self.write(whole[:-104]))
        self.assertIn("cut short", self.ptscope("index", "packed.data").stderr)
        self.assert_same("packed.data", "changed.data")

    def test_arguments_stay_behind_unless_asked_for(self):
        data = self.take_apart("meta command 'my toy' --key hunter2; process 100; run 9; pause")
        data.features[CMDLINE] = struct.pack("<II8s", 1, 8, b"hunter3")
        packed = self.folder / "packed.data"
        for shape in [data.as_file(), data.as_pipe()]:
            self.pack(self.write(shape))
            self.assertNotIn(b"hunter", packed.read_bytes())
            query = "SELECT value FROM meta WHERE key = 'command'"
            self.assertEqual(self.rows("packed.data", query), [("'my toy'",)])
            packed.unlink()
            self.pack("changed.data", "--keep-arguments")
            self.assertEqual(packed.read_bytes().count(b"hunter"), 2)
            packed.unlink()

    def test_no_file_is_replaced(self):
        recording = self.synthesize("process 100; run 9; pause")
        before = (self.folder / recording).read_bytes()
        (self.folder / "link").symlink_to(recording)
        for output in [recording, "link"]:
            self.assert_refused("File exists", "pack", recording, "-o", output)
        self.assert_refused("-o OUT", "pack", recording, status=2)
        self.assertEqual((self.folder / recording).read_bytes(), before)

    def test_being_killed_while_writing_leaves_no_file(self):
        def set_up():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

        recording = self.synthesize("process 100; run 900; pause")
        self.ptscope("index", recording)
        argv = "pack", recording, "-o", "packed.data"
        self.ptscope(*argv, status=-signal.SIGXFSZ, preexec_fn=set_up)
        self.assertNotIn("packed.data", os.listdir(self.folder))
        self.pack(recording)
        self.assert_same("packed.data", recording)

    @needs("perf")
    def test_stock_perf_decodes_it(self):
        self.pack(self.synthesize(f"process 1; map 0x400000 0x2000 {TOY}; wait 9; run 900; pause"))
        script = self.run_program("perf", "script", "-i", "packed.data", "--itrace=i1i", "-Fip")
        self.assertEqual([int(ip, 16) for ip in script.stdout.split()], self.addresses("toy.data"))


class RawTraces(InputCase):
    def pack(self, packets, *options, code=None):
        (self.folder / "packed.data").unlink(missing_ok=True)
        if code:
            options += ("--raw", self.write(bytes.fromhex(code), "code.bin") + ":0x1000")
        self.ptscope("pack", self.write(packets, "pt.bin"), "-o", "packed.data", *options)
        return self.addresses("packed.data")

    def test_an_elf_file_lies_where_it_was_linked_or_at_its_base(self):
        packets = self.take_apart("process 100; run 500; pause").packets(tid=100)
        truth = self.addresses("toy.data")
        self.assertEqual(self.pack(b"junk" + packets, "--elf", TOY, "--cpu", "6/183"), truth)
        moved = start(0x7001000) + at(FUP, 0x7001001) + TIP_PGD_WITHOUT_IP
        self.assertEqual(self.pack(moved, "--elf", f"{TOY}:0x7000000"), [0x7001000])

    def test_a_part_of_a_file_can_be_code(self):
        packets = start(0x5000) + at(TIP, 0x6000)
        self.write(bytes.fromhex("cc cc 90 ff e0 cc"), "a:b")
        self.assertEqual(self.pack(packets, "--raw", "a:b:2-5:0x5000"), [0x5000, 0x5001])

    def test_32_bit_code(self):
        self.pack(start(0x1000, MODE_32) + at(TIP, 0x1000), code="40 ff e0")
        listing = self.rows("packed.data", "SELECT disasm FROM instructions")
        self.assertEqual(listing, [("inc eax",), ("jmp eax",)])

    def test_timing_settings_turn_mtc_into_time(self):
        header = PSB + b"\x19" + (1000).to_bytes(7, "little") + b"\x02\x73" + bytes(5)
        packets = header + start(0x1000)[len(PSB) :] + b"\x59\x02" + at(TIP, 0x1000)
        timing = ["--mtc-freq", "3", "--cpuid-0x15.eax", "2", "--cpuid-0x15.ebx", "100"]
        self.pack(packets + at(TIP, 0x1000), *timing, "--tsc-hz", "2000000000", code="ff e0")
        times = self.rows("packed.data", "SELECT tsc FROM instructions")
        self.assertEqual(times, [(1000,), (1800,)])
        query = "SELECT value FROM meta WHERE key = 'tsc_hz'"
        self.assertEqual(self.rows("packed.data", query), [(2000000000,)])

    def test_a_filter_lets_libipt_work_round_skl014(self):
        packets, code = start(0x1000) + TIP_PGD_WITHOUT_IP, "eb 00 90 0f 05"
        self.assertEqual(len(self.pack(packets, "--cpu", "6/94", code=code)), 3)
        options = ["--cpu", "6/94", "--filter", "0x1000-0x1001"]
        self.assertEqual(self.pack(packets, *options, code=code), [0x1000])

    def test_nothing_is_shown_after_the_last_packet(self):
        self.assertEqual(self.pack(start(0x1000) + at(TIP, 0x1002), code="ff e0 90 90"), [0x1000])

    def test_padding_does_not_complete_a_packet_that_was_cut(self):
        for pads in range(8):
            packets = start(0x1000) + bytes(pads) + at(TIP, 0x1000) + at(TIP, 0x1000)[:5]
            self.assertEqual(self.pack(packets, code="ff e0"), [0x1000])

    def test_mistakes_are_named(self):
        self.write(start(0x1000), "pt.bin")
        self.write(b"\x90", "code.bin")
        recording = self.synthesize("process 100; run 9")
        for words, message, status in [
            ("pt.bin", "--elf PROGRAM", 1),
            ("pt.bin --cpu 6/85", "without its code", 2),
            ("pt.bin --cpu skylake", "FAMILY/MODEL", 2),
            ("pt.bin --raw code.bin", "no address", 2),
            ("pt.bin --raw gone.bin:0x1000", "gone.bin", 1),
            ("pt.bin --elf code.bin", "not an ELF file", 1),
            ("pt.bin --filter 0x20-0x10", "not a range", 2),
            ("code.bin --raw code.bin:0x1000", "no PSB", 1),
            (f"{recording} --raw code.bin:0x1000", "it is perf.data", 1),
        ]:
            with self.subTest(words=words):
                self.assert_refused(message, "pack", *words.split(), "-o", "out", status=status)
                self.assertFalse((self.folder / "out").exists())


if __name__ == "__main__":
    main()
