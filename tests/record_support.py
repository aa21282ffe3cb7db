"""Read a recording without ptscope: its records by hand, and its trace with stock perf."""

import collections
import os
import re
import shutil
import signal
import struct
import subprocess
import time
import unittest

import harness
from harness import BUILD, PTSCOPE, TIMEOUT

COMM, EXIT, FORK, MMAP2, OWN, AUXTRACE, TIME_CONV = 3, 4, 7, 10, 65, 71, 79
BEGIN, END, META, IMAGE, IMAGE_DATA, CODE, MESSAGE, STATUS = range(1, 9)
SYSCALL, TRANSLATING, LOCK_WAIT, SIGNAL, FAULT_ADDRESS, REDIRECT, STOPPED, BEHIND = range(1, 9)
MISSING_ROUNDS = 9
FATAL, FAULT = 1, 2

Packet = collections.namedtuple("Packet", "offset name value")
IP_PACKETS = {0x0D: "TIP", 0x11: "PGE", 0x01: "PGD", 0x1D: "FUP"}
PLAIN_PACKETS = {  # the opcode, and the size of the payload
    "PSB": (b"\x02\x82" * 8, 0),
    "PSBEND": (b"\x02\x23", 0),
    "MNT": (b"\x02\xc3\x88", 8),
    "TSC": (b"\x19", 7),
    "MODE": (b"\x99", 1),
}


def packets(data):
    """The packets of a stream, but for PAD and TNT. Addresses are made whole."""
    at = last_ip = 0
    while at < len(data):
        first = data[at]
        if first % 2 == 0 and first != 2:
            at += 1
            continue
        if first & 0x1F in IP_PACKETS:
            name, start, size = IP_PACKETS[first & 0x1F], at + 1, (0, 2, 4, 6, 6, 0, 8)[first >> 5]
        else:
            [(name, start, size)] = [
                (name, at + len(opcode), size)
                for name, (opcode, size) in PLAIN_PACKETS.items()
                if data.startswith(opcode, at)
            ]
        value = int.from_bytes(data[start : start + size], "little")
        if name == "PSB":
            last_ip = 0
        elif name in IP_PACKETS.values() and size:
            value = last_ip = value | (last_ip >> 8 * size << 8 * size if size < 6 else 0)
        yield Packet(at, name, value)
        at = start + size


def string(data):
    return data.split(b"\0")[0].decode()


class Recording:
    def __init__(self, path):
        self.path = path
        data = path.read_bytes()
        at, size = struct.unpack_from("<QQ", data, 40)
        end = at + size
        self.records = []  # type, misc, body
        self.own = []  # kind, body
        self.streams = collections.defaultdict(bytearray)  # by tid and index
        while at < end:
            kind, misc, size = struct.unpack_from("<IHH", data, at)
            body = data[at + 8 : at + size]
            at += size
            self.records.append((kind, misc, body))
            if kind == OWN:
                own_kind, size = struct.unpack_from("<II", body, 8)
                self.own.append((own_kind, body[16 : 16 + size]))
            elif kind == AUXTRACE:
                size, _, _, index, tid = struct.unpack_from("<QQQII", body)
                self.streams[tid, index] += data[at : at + size]
                at += size

    def bodies(self, wanted):
        return [body for kind, _, body in self.records if kind == wanted]

    def own_bodies(self, wanted):
        return [body for kind, body in self.own if kind == wanted]

    def is_finished(self):
        return self.own[-1][0] == END

    def meta(self):
        return dict(body.decode().split("\0")[:2] for body in self.own_bodies(META))

    def messages(self):
        return "\n".join(string(body[16:]) for body in self.own_bodies(MESSAGE))

    def statuses(self):
        return [struct.unpack_from("<i", body, 12)[0] for body in self.own_bodies(STATUS)]

    def names(self):
        return [string(body[8:]) for body in self.bodies(COMM)]

    def images(self, name):
        """The compressed contents of each version of the files with this name."""
        parts = collections.defaultdict(bytes)
        for body in self.own_bodies(IMAGE_DATA):
            parts[body[:4]] += body[8:]
        headers = self.own_bodies(IMAGE)
        return [parts[body[:4]] for body in headers if string(body[40:]).endswith("/" + name)]

    def code(self):
        """The time, address and bytes of each piece of generated code."""
        return [(*struct.unpack_from("<QQ", body), body[24:]) for body in self.own_bodies(CODE)]

    def perf_time(self, tsc):
        shift, mult, zero = struct.unpack_from("<QQQ", self.bodies(TIME_CONV)[0])
        return (zero + (tsc * mult >> shift)) % 2**64

    def remarks(self, wanted):
        """For each remark of this kind: its value, and the FUP at which tracing went off."""
        found = []
        for stream in self.streams.values():
            off_at = None
            for packet in packets(stream):
                if packet.name in ("FUP", "PGE"):
                    off_at = packet.value if packet.name == "FUP" else None
                elif packet.name == "MNT" and packet.value & 0xFF == wanted:
                    found.append((packet.value >> 8, off_at))
        return found

    def signals(self):
        """The number, flags and address of each."""
        return [(value & 0xFF, value >> 8 & 0xFF, ip) for value, ip in self.remarks(SIGNAL)]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.02)


@unittest.skipUnless((BUILD / "libexec/ptscope-emulator").exists(), "built without Valgrind")
class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.output = self.folder / "out.data"
        self.record_command = [PTSCOPE, "record", "-o", str(self.output)]

    def build(self, source, *flags, **options):
        return self.compile(source, "-no-pie", *flags, **options)

    def record(self, *argv, flags=(), **options):
        """The recording, with the finished process as its `done`."""
        self.output.unlink(missing_ok=True)
        done = self.run_program(*self.record_command, *flags, "--", *argv, **options)
        recording = Recording(self.output)
        recording.done = done
        return recording

    def start(self, *argv, detach=os.setpgrp):
        """Begin recording, in a process group of its own."""

        def set_up():
            detach()
            # A test that runs in the background can inherit these as ignored.
            for number in signal.SIGINT, signal.SIGTSTP:
                signal.signal(number, signal.SIG_DFL)

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*self.record_command, "--", *argv],
            env=self.env,
            cwd=self.folder,
            text=True,
            preexec_fn=set_up,
            **pipes,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        return process

    def with_disk(self, size, script):
        """Words that run `script` with a small file system at disk/, and ptscope as its "$@"."""
        (self.folder / "disk").mkdir()
        private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
        mount = f"mount -t tmpfs -o size={size} tmpfs disk"
        if not shutil.which("unshare") or self.run_program(*private, mount, status=None).returncode:
            self.skipTest("cannot mount a small file system")
        return [*private, f"{mount} && {script}", "sh", PTSCOPE]

    def finished(self):
        """Wait for the collector, which can outlive ptscope."""
        wait_until(lambda: Recording(self.output).is_finished())
        return Recording(self.output)

    def symbol(self, program, name):
        table = self.run_program("nm", program).stdout
        return int(re.search(rf"^(\w+) . {name}$", table, re.MULTILINE)[1], 16)

    def perf_addresses(self):
        """The address of each instruction, by tid. Fails if perf finds any error."""
        done = self.run_program("perf", "script", "-i", self.output, "--itrace=i1ie", "-Ftid,ip")
        self.assertNotIn("error", done.stdout + done.stderr)
        threads = collections.defaultdict(list)
        for line in done.stdout.splitlines():
            tid, ip = line.split()
            threads[int(tid)].append(int(ip, 16))
        return threads

    def marks(self, program):
        """How often each thread called mark(), for those that did, by stock perf."""
        mark = self.symbol(program, "mark")
        return sorted(filter(None, (ips.count(mark) for ips in self.perf_addresses().values())))
