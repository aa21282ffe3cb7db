"""Tiny libraries, and the records that the language of synthetic recordings lacks."""
import struct

import harness

PID = 100
START = 1_000_000  # of the synthetic clock
BASE = 0x7F00_0000_0000
TEXT = 0x1000  # the offset of `work` in a library
KERNEL, USER = 1, 2
ID, OTHER_ID = "ab" * 20, "cd" * 20

NOP, CLD, STD = b"\x90\xff\xe0", b"\xfc\xff\xe0", b"\xfd\xff\xe0"  # each followed by jmp rax


def padded(data):
    return data + bytes(-len(data) % 8)


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def stamped(kind, misc, body, time):
    return record(kind, misc, padded(body) + struct.pack("<IIQIIQ", PID, PID, time, 0, 0, 1))


def mmap(path, address=BASE, size=0x4000, offset=0, time=START, inode=0, build_id=None, mode=USER):
    identity = struct.pack("<IIQQ", 0, 0, inode, 0)
    if build_id:
        identity = struct.pack("<B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
    pid = -1 if mode == KERNEL else PID
    body = struct.pack("<iIQQQ24sII", pid, PID, address, size, offset, identity, 5, 2)
    return stamped(10, mode | bool(build_id) << 14, body + f"{path}\0".encode(), time)


def listed_id(path, build_id, mode=USER, kind=0):
    """An entry of the BUILD_ID feature or, with kind 67, a record of a piped file."""
    body = struct.pack("<i20sB3x", -1, bytes.fromhex(build_id), len(build_id) // 2)
    return record(kind, mode | 1 << 15, padded(body + f"{path}\0".encode()))


def text_poke(address, old, new, time):
    return stamped(20, KERNEL, struct.pack("<QHH", address, len(old), len(new)) + old + new, time)


def ksymbol(name, address, size, kind, time):
    body = struct.pack("<QIHH", address, size, kind, 0) + f"{name}\0".encode()
    return stamped(17, KERNEL, body, time)


def jitdump(*records, flags=1):
    return struct.pack("<6IQQ", 0x4A695444, 1, 40, 62, 0, PID, 0, flags) + b"".join(records)


def jit_load(name, address, code, time):
    body = struct.pack("<II4Q", PID, PID, address, address, len(code), 0)
    body += f"{name}\0".encode() + code
    return struct.pack("<IIQ", 0, 16 + len(body), time) + body


def jit_move(old, new, size, time):
    return struct.pack("<IIQII5Q", 1, 64, time, PID, PID, new, old, new, size, 0)


def core_file(segments):
    """An ELF core file with these bytes at these addresses, like perf's copy of kcore."""
    header = struct.pack("<16sHHI3QI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56,
                         len(segments), 0, 0, 0)
    offset = 64 + 56 * len(segments)
    for address, data in segments.items():
        header += struct.pack("<II6Q", 1, 7, offset, address, 0, len(data), len(data), 1)
        offset += len(data)
    return header + b"".join(segments.values())


def visits(*addresses):
    """Run to an indirect jump from each address: the first at START + 1000, and so on."""
    return "".join(f"at {START + 1000 * turn}; on {address:#x}; off 0x1;"
                   for turn, address in enumerate(addresses, 1))


class ImagesTest(harness.Case):
    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def library(self, name="lib.so", first="nop", build_id=ID, flags=("-shared",)):
        """Its one function is local, so a stripped copy has no name for it."""
        source = self.write("lib.s", f".text\n.type work, @function\n_text: work: {first}\n"
                            "jmp *%rax\n.size work, . - work\n")
        path = self.write(name, "")
        self.run_program("gcc", "-g", "-nostdlib", *flags, "-Wl,-z,separate-code", source, "-o", path,
                         "-Wl,--build-id=" + (f"0x{build_id}" if build_id else "none"))
        return path

    def recording(self, *records, script=visits(BASE + TEXT), host=None, ids=(), piped=False,
                  name="toy.data"):
        prelude = f"meta host {host};" if host else ""
        self.data = self.folder / name
        self.synthesize(f"{prelude} process {PID}; {script}", "plain.data")
        file = bytearray((self.folder / "plain.data").read_bytes())
        attr_size, attrs, _, start, size = struct.unpack_from("<5Q", file, 16)
        file[start + size:] = b"".join(records)
        if piped:
            attr = record(64, 0, file[attrs:attrs + attr_size - 16] + struct.pack("<Q", 1))
            return self.write(name, b"PERFILE2" + struct.pack("<Q", 16) + attr + file[start:])
        struct.pack_into("<Q", file, 48, len(file) - start)
        if ids:
            struct.pack_into("<Q", file, 72, 1 << 2)
            file += struct.pack("<QQ", len(file) + 16, len(b"".join(ids))) + b"".join(ids)
        return self.write(name, file)

    def query(self, query, *options):
        """The rows, as strings. Sets `warnings`."""
        result = self.ptscope("sql", self.data, query, "--format", "tsv", "--no-header", *options)
        self.warnings = result.stderr
        return result.stdout.replace("\t", " ").splitlines()

    def assert_ran(self, *expected, options=(), warning=None):
        """Each is the name and the first instruction of a function that was visited."""
        self.assertEqual(list(expected), self.query(
            "SELECT function, disasm FROM instructions WHERE disasm != 'jmp rax'", *options))
        if warning:
            self.assertIn(warning, self.warnings)
        else:
            self.assertEqual("", self.warnings)

    def assert_refused(self, reason, options=()):
        self.assert_ran(options=options, warning=reason)
        self.assertEqual(["pte_nomap"], self.query("SELECT DISTINCT name FROM errors", *options))
