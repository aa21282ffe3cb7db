"""Code that no file holds as it ran: the kernel's, and that of runtimes."""
import harness
from images_support import (BASE, CLD, ID, KERNEL, NOP, OTHER_ID, PID, START, STD, ImagesTest, TEXT,
                            core_file, jit_load, jit_move, jitdump, ksymbol, listed_id, mmap,
                            text_poke, visits)

LINKED, BOOTED = 0xFFFF_FFFF_8100_0000, 0xFFFF_FFFF_9A00_0000
MODULE, BPF = 0xFFFF_FFFF_C000_0000, 0xFFFF_FFFF_C000_1000
KERNEL_MAP = mmap("[kernel.kallsyms]_text", BOOTED, 0x10000, BOOTED, time=0, mode=KERNEL)
MODULE_MAP = mmap("/lib/modules/snd-pcm.ko.xz", MODULE, 0x1000, time=0, mode=KERNEL)
KERNEL_ID = [listed_id("[kernel.kallsyms]", ID, KERNEL)]


class Kernel(ImagesTest):
    def copy_kcore(self, folder, text=BOOTED, module=MODULE):
        self.write(f"{folder}/kcore", core_file({text: bytes(16) + NOP,
                                                 MODULE: CLD.ljust(BPF - MODULE) + STD}))
        self.write(f"{folder}/kallsyms", f"{text:x} T _text\n{text + 16:x} t schedule\n"
                   f"{module:x} t play\t[snd_pcm]\n{BPF:x} t bpf_prog_1\t[bpf]\n")
        self.write(f"{folder}/modules", f"snd_pcm 4096 1 snd, Live {module:#x} (O)\n")

    def record_in_folder(self, addresses, *records):
        self.recording(KERNEL_MAP, MODULE_MAP, *records, script=visits(*addresses),
                       host="elsewhere", name="run/data")

    def test_kcore_has_the_kernel_modules_and_bpf_programs(self):
        self.record_in_folder([BOOTED + 16, MODULE, BPF], ksymbol("bpf_prog_1", BPF, 3, 1, 0))
        self.assert_refused("perf record --kcore")
        self.copy_kcore("run/kcore_dir")
        self.assert_ran("schedule nop", "play cld", "bpf_prog_1 std")
        self.data = "run/"
        self.assert_ran("schedule nop", "play cld", "bpf_prog_1 std")

    def test_what_was_not_there_when_kcore_was_copied_is_refused(self):
        self.copy_kcore("run/kcore_dir", module=MODULE + 0x8000)
        self.record_in_folder([MODULE, BPF], ksymbol("bpf_prog_2", BPF, 3, 1, START))
        self.assert_refused("it was not loaded there when")

    def test_a_cached_kcore_must_be_of_the_same_boot(self):
        self.recording(KERNEL_MAP, ids=KERNEL_ID, script=visits(BOOTED + 16))
        self.copy_kcore(f".debug/[kernel.kcore]/{ID}/2", text=LINKED)
        self.assert_refused("is from another boot")
        self.copy_kcore(f".debug/[kernel.kcore]/{ID}/1")
        self.assert_ran("schedule nop", warning="kcore was not copied with this recording")

    def test_text_pokes_give_each_version_whenever_kcore_was_copied(self):
        self.copy_kcore("run/kcore_dir")
        at = BOOTED + 16
        self.record_in_folder([at] * 3, text_poke(at, STD[:1], CLD[:1], START + 1500),
                              text_poke(at, CLD[:1], NOP[:1], START + 2500))
        self.assert_ran("schedule std", "schedule cld", "schedule nop")

    def test_a_trampoline_comes_from_its_poke(self):
        self.record_in_folder([BPF], ksymbol("ftrace_trampoline", BPF, 3, 2, START),
                              text_poke(BPF, b"", CLD, START + 1))
        self.assert_ran("ftrace_trampoline cld")

    def test_vmlinux_is_moved_to_where_the_kernel_booted(self):
        flags = ["-static", "-no-pie", f"-Wl,-e,0,-Ttext={LINKED:#x}"]
        self.recording(KERNEL_MAP, ids=KERNEL_ID, script="meta kernel 6.1;" + visits(BOOTED))
        self.library("wrong", "cld", OTHER_ID, flags)
        self.assert_refused("'wrong' is another build", options=["--vmlinux", "wrong"])
        self.library("root/boot/vmlinux-6.1", flags=flags)
        self.assert_ran("work nop", options=["--sysroot", "root"], warning="patches its own code")
        self.ptscope("pack", self.data, "--sysroot", "root", "-o", "sent.data")
        self.data = "sent.data"
        self.assert_ran("work nop", warning="patches its own code")

    def test_a_modules_file_is_not_its_code(self):
        path = self.library("sound.ko")
        self.recording(mmap(path, MODULE, time=0, mode=KERNEL, build_id=ID),
                       script=visits(MODULE + TEXT))
        self.assert_refused("only a copy of kcore")


class Runtimes(ImagesTest):
    def record_jit(self, dump, addresses, *records, **options):
        path = self.write(f"jit-{PID}.dump", dump)
        self.recording(mmap(path, BASE + 0x100000, inode=path.stat().st_ino), *records,
                       script=visits(*addresses), **options)

    def test_each_version_has_its_bytes_and_its_name_despite_mprotect(self):
        self.record_jit(jitdump(jit_load("one", BASE, NOP, START + 500),
                                jit_load("two", BASE, CLD, START + 1500)), [BASE] * 2,
                        mmap("//anon", time=START + 600), mmap("//anon", time=START + 1600))
        self.assert_ran("one nop", "two cld")

    def test_anonymous_memory_still_hides_an_unloaded_library(self):
        self.record_jit(jitdump(), [BASE + TEXT] * 2, mmap(self.library(), build_id=ID),
                        mmap("//anon", time=START + 1500))
        self.assert_ran("work nop", warning="no jitdump has its bytes")

    def test_on_another_clock_only_addresses_used_once_are_decoded(self):
        self.record_jit(jitdump(jit_load("one", BASE, NOP, 5), jit_load("two", BASE, CLD, 6),
                                jit_load("alone", BASE + 16, STD, 1 << 50), flags=0),
                        [BASE, BASE + 16], mmap("//anon"))
        self.assert_ran("alone std", warning="JITDUMP_USE_ARCH_TIMESTAMP=1")

    def test_moved_code_and_a_record_cut_short_are_gaps(self):
        self.record_jit(jitdump(jit_load("old", BASE, NOP, START),
                                jit_move(BASE + 32, BASE, 3, START + 1),
                                jit_load("cut", BASE + 16, CLD, START))[:-1], [BASE, BASE + 16])
        self.assert_refused("the runtime moved it")

    def test_another_hosts_jitdump_needs_a_sysroot(self):
        self.record_jit(jitdump(jit_load("one", BASE, NOP, START)), [BASE], host="elsewhere")
        self.assert_refused(f"jit-{PID}.dump (no build id): it ran on 'elsewhere'")
        self.assert_ran("one nop", options=["--sysroot", "/"], warning="taken on trust")

    def test_a_perf_map_gives_names_but_no_code(self):
        self.write(f"root/tmp/perf-{PID}.map", f"{BASE:x} 3 hot loop\n{BASE:#x} 3 hot loop\njunk\n"
                   f"{BASE + 16:x} 3 first\n{BASE + 16:x} 8 second\n")
        code = f"wait 1; code {BASE:#x} 90 ff e0; code {BASE + 16:#x} fc ff e0;"
        self.recording(mmap("//anon"), script=code + visits(BASE + 64, BASE, BASE + 16))
        names = self.query("SELECT function FROM instructions WHERE size = 1", "--sysroot", "root")
        self.assertEqual("hot loop", names[0])
        self.assertNotIn(names[1], ["first", "second"])
        self.assertIn("a perf map gives only names", self.warnings)


if __name__ == "__main__":
    harness.main()
