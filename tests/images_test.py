"""Finding the files that ran, and refusing any others."""
import http.server
import os
import re
import struct
import tarfile
import threading

import harness
from images_support import (BASE, ID, OTHER_ID, START, TEXT, ImagesTest, listed_id, mmap, visits)

BY_ID = f".build-id/{ID[:2]}/{ID[2:]}"


class BuildIds(ImagesTest):
    def test_each_way_to_state_an_id_is_checked(self):
        path = self.folder / "lib.so"
        for way in (lambda: self.recording(mmap(path, build_id=ID)),
                    lambda: self.recording(mmap(path), ids=[listed_id(path, ID)]),
                    lambda: self.recording(mmap(path), listed_id(path, ID, kind=67), piped=True)):
            way()
            self.library()
            self.assert_ran("work nop")
            self.library(first="cld", build_id=OTHER_ID)
            self.assert_refused(f"'{path}' is another build: its build id is {OTHER_ID}, not {ID}")

    def test_a_missing_file_is_listed_until_it_turns_up(self):
        self.recording(mmap(self.folder / "lib.so", build_id=ID), host="elsewhere")
        for _ in "built", "reopened":
            self.assert_refused(f"missing {self.folder}/lib.so (build id {ID})")
            self.assertIn("ptscope pack FILE -o OUT", self.warnings)
        self.assertEqual([f"{ID} missing"], self.query("SELECT build_id, status FROM images"))
        self.library()
        self.assert_ran("work nop")

    def test_the_advice_to_pack_works(self):
        path = self.library()
        self.recording(mmap(path), listed_id(path, ID, kind=67), piped=True)
        self.ptscope("pack", self.data, "-o", "sent.data")
        path.unlink()
        self.data = "sent.data"
        self.assert_ran("work nop")

    def test_the_index_is_kept_while_nothing_changes(self):
        self.recording(mmap(self.library(), build_id=ID))
        self.assert_ran("work nop")
        before = os.stat(f"{self.data}.sqlite").st_mtime_ns
        self.assert_ran("work nop")
        self.assertEqual(before, os.stat(f"{self.data}.sqlite").st_mtime_ns)

    def test_a_long_list_is_cut_short(self):
        places = [BASE + (i << 20) for i in range(60)]
        self.recording(*(mmap(f"/no/{at:x}.so", at) for at in places), script=visits(*places))
        self.assert_refused("missing 50 more")
        self.assertIn("perf archive", self.warnings)

    def test_one_listed_id_does_not_serve_two_files_with_its_path(self):
        path = self.library()
        inode = path.stat().st_ino
        self.recording(mmap(path, inode=inode + 1), mmap(path, inode=inode, time=START + 1500),
                       ids=[listed_id(path, ID)], script=visits(BASE + TEXT, BASE + TEXT))
        self.assert_ran("work nop", warning="is not the file that ran")

    def test_perfs_cache_has_the_original_of_a_replaced_file(self):
        self.library(f".debug/{BY_ID}/elf")
        path = self.library(first="cld", build_id=OTHER_ID)
        self.recording(mmap(f"{path} (deleted)", build_id=ID))
        self.assert_ran("work nop")

    def test_an_archive_is_found_or_named(self):
        self.recording(mmap("/no/lib.so", build_id=ID), host="elsewhere")
        archive = self.write("toy.data.tar.bz2", "not an archive")
        self.assert_refused("cannot unpack")
        with tarfile.open(archive, "w:bz2") as tar:
            tar.add(self.library(first="cld", build_id=OTHER_ID), f"no/lib.so/{OTHER_ID}/elf")
            tar.add(self.library(), f"../escaped/{ID}/elf")
        self.assert_ran("work nop")
        self.assertEqual([], list(self.folder.rglob("escaped")))
        archive.rename(self.folder / "other")
        self.assert_refused("no file here has its build id")
        self.assert_ran("work nop", options=["--archive", "other"])

    @harness.needs("perf", "bzip2")
    def test_the_layout_is_that_of_stock_perf(self):
        self.run_program("perf", "buildid-cache", "--add", self.library())
        (self.folder / "lib.so").unlink()
        self.recording(mmap("/no/lib.so", build_id=ID))
        self.assert_ran("work nop")
        (self.folder / ".debug").rename(self.folder / "moved")
        self.assert_ran("work nop", options=["--archive", "moved"])
        self.run_program("tar", "cjf", "toy.data.tar.bz2", "-C", "moved", ".")
        self.assert_ran("work nop")


class WithoutIds(ImagesTest):
    def test_a_local_file_is_used_in_doubt_until_it_is_written(self):
        path = self.library()
        self.recording(mmap(path, inode=path.stat().st_ino))
        self.assert_ran("work nop", warning="lib.so may not be the code that ran")
        os.utime(path, (0, self.data.stat().st_mtime + 1))
        self.assert_refused("was written after the recording")
        self.assert_ran("work nop", options=["--sysroot", "/"], warning="taken on trust")

    def test_a_deleted_file_is_not_its_successor(self):
        self.recording(mmap(f"{self.library()} (deleted)"))
        self.assert_refused("it was deleted while it ran")

    def test_nothing_local_serves_another_host(self):
        path = self.library()
        self.recording(mmap(path, inode=path.stat().st_ino), host="elsewhere")
        self.assert_refused("it ran on 'elsewhere'")
        self.recording(mmap(path), host=os.uname().nodename)
        self.assert_ran("work nop", warning="only the date was checked")

    def test_a_containers_file_is_not_the_hosts(self):
        on_host = self.library(first="cld")
        inside = self.library(f"root{on_host}")
        self.recording(mmap(on_host, inode=inside.stat().st_ino))
        self.assert_refused(f"'{on_host}' is not the file that ran: its inode is")
        self.assert_ran("work nop", options=["--sysroot", "root"], warning="taken on trust")

    def test_nothing_leads_out_of_the_sysroot(self):
        self.library()
        (self.folder / "root").mkdir()
        self.recording(mmap("/../lib.so"))
        self.assert_refused("cannot open", options=["--sysroot", "root"])

    def test_only_regular_files_are_opened(self):
        os.mkfifo(self.folder / "pipe")
        self.recording(mmap(self.folder / "pipe"))
        self.assert_refused("not a regular file")
        self.assert_refused("not a regular file", options=["--sysroot", "/"])

    def test_a_sysroot_that_is_not_there_is_an_error(self):
        result = self.ptscope("info", self.recording(), "--sysroot", "nowhere", status=1)
        self.assertIn("'nowhere' for --sysroot", result.stderr)

    def test_a_mapping_from_before_the_start_holds_for_any_time_zero(self):
        path = self.library()
        for zero in 0, 500_000, -500_000:
            # A thread that was already running: it has no exec, which would replace its mappings.
            file = bytearray(self.recording(mmap(path, build_id=ID, time=0)).read_bytes())
            file = file.replace(struct.pack("<IH", 3, 1 << 13), struct.pack("<IH", 3, 0))
            file, count = re.subn(re.escape(struct.pack("<3Q", 0, 1, 0)) + b"(?=\1\0{7}\0\4)",
                                  lambda _: struct.pack("<2Qq", 0, 1, zero), file)
            self.assertEqual(1, count)
            self.write("toy.data", file)
            self.assert_ran("work nop")


class Vdso(ImagesTest):
    def own_vdso(self):
        """Its build id, and the offset of a byte in it that decodes as a return."""
        with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb") as memory:
            ranges = [line.split()[0] for line in maps if "[vdso]" in line]
            if not ranges:
                self.skipTest("this kernel maps no vdso")
            start, end = (int(bound, 16) for bound in ranges[0].split("-"))
            memory.seek(start)
            code = memory.read(end - start)
        note = code.find(struct.pack("<III4s", 4, 20, 3, b"GNU"))
        if note < 0:
            self.skipTest("this kernel's vdso has no build id")
        return code[note + 16:note + 36].hex(), code.rindex(b"\xc3")

    def test_the_recorded_one_is_used_beyond_its_first_page(self):
        self.library(f".debug/{BY_ID}/vdso")
        self.recording(mmap("[vdso]"), ids=[listed_id("[vdso]", ID)], host="elsewhere")
        self.assert_ran("work nop")

    def test_this_kernels_serves_only_with_its_build_id(self):
        build_id, offset = self.own_vdso()
        self.recording(mmap("[vdso]"), ids=[listed_id("[vdso]", build_id)],
                       script=visits(BASE + offset))
        self.assertEqual(["ret"], self.query("SELECT disasm FROM instructions"))
        self.recording(mmap("[vdso]"), ids=[listed_id("[vdso]", ID)], script=visits(BASE + offset))
        self.assert_refused("this kernel's is another build")
        self.recording(mmap("[vdso]"), host="elsewhere", script=visits(BASE + offset))
        self.assert_refused("this kernel's is not known to be the same")


@harness.needs("objcopy")
class DebugFiles(ImagesTest):
    def split(self, build_id, *flags):
        path = self.library(build_id=build_id)
        self.run_program("objcopy", "--only-keep-debug", path, "lib.debug")
        self.run_program("objcopy", "--strip-all", *flags, path)
        self.recording(mmap(path, build_id=build_id))
        return self.folder / "lib.debug"

    def is_named(self, *options):
        return "work" in self.query("SELECT function FROM instructions", *options)

    def test_by_build_id_and_never_as_code(self):
        self.write(f"debug/{BY_ID}.debug", self.split(ID).read_bytes())
        self.assertFalse(self.is_named())
        before = os.stat(f"{self.data}.sqlite").st_mtime_ns
        self.assertTrue(self.is_named("--debug-dir", "none:debug"))
        self.assertNotEqual(before, os.stat(f"{self.data}.sqlite").st_mtime_ns)
        (self.folder / "lib.so").unlink()
        self.assert_refused("no file here has its build id", options=["--debug-dir", "debug"])

    def test_another_builds_is_passed_over(self):
        self.write(f"debug/{BY_ID}.debug", self.split(OTHER_ID).read_bytes())
        self.split(ID)
        self.assertFalse(self.is_named("--debug-dir", "debug"))

    def test_by_link_and_crc(self):
        debug = self.split(None, "--add-gnu-debuglink=lib.debug")
        self.assertTrue(self.is_named())
        debug.write_bytes(debug.read_bytes() + b"\0")
        self.assertFalse(self.is_named())

    def serve(self, files):
        """A debuginfod on the loopback. Returns the list of paths that it is asked for."""
        asked = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = files.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}", no_proxy="*",
                        DEBUGINFOD_CACHE_PATH=str(self.folder / "served"))
        return asked

    def test_from_debuginfod_once_it_is_set_up(self):
        debug = self.split(ID).read_bytes()
        code = (self.folder / "lib.so").rename(self.folder / "gone").read_bytes()
        self.assert_refused("no file here has its build id")
        asked = self.serve({f"/buildid/{ID}/executable": code, f"/buildid/{ID}/debuginfo": debug})
        self.assert_ran("work nop")
        self.assert_ran("work nop")
        self.assertEqual(2, len(asked))

    def test_what_debuginfod_sends_is_checked(self):
        self.serve({f"/buildid/{ID}/executable": self.library(build_id=OTHER_ID).read_bytes()})
        self.recording(mmap("/no/lib.so", build_id=ID))
        self.assert_refused("'debuginfod' is another build")


if __name__ == "__main__":
    harness.main()
