"""Take a synthetic recording apart, and put it together as perf would have written it."""

import struct

from harness import BUILD, Case

MMAP, LOST, SAMPLE, AUX, SWITCH, SWITCH_CPU_WIDE = 1, 2, 9, 11, 14, 15
ATTR, OWN, TRACING_DATA, AUXTRACE_INFO, AUXTRACE, FEATURE = 64, 65, 66, 70, 71, 80
COMPRESSED, COMPRESSED2 = 81, 83
IN_KERNEL, SWITCH_OUT = 1, 0x2000
PSB = b"\x02\x82" * 8
TOY = BUILD / "tests" / "toy"

# Where the fields that tests change lie in an attr, and in AUXTRACE_INFO.
CONFIG_AT, SAMPLE_TYPE_AT, FLAGS_AT = 8, 24, 40
SWITCH_KIND_AT, SNAPSHOT_AT = 64, 72


def padded(data):
    return data + bytes(-len(data) % 8)


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sample_id(tid=0, time=0, cpu=-1):
    return struct.pack("<iiQi4xQ", tid, tid, time, cpu, 1)


def time_of(body):
    return struct.unpack_from("<Q", body, len(body) - 24)[0]


def cpu_of(body):
    return struct.unpack_from("<i", body, len(body) - 16)[0]


class PerfData:
    """Records are [type, misc, body]. Each (cpu, tid) has a list of (offset, packets)."""

    def __init__(self, data):
        attr_size, attrs_at, _, at, size = struct.unpack_from("<5Q", data, 16)
        self.attrs = [bytearray(data[attrs_at : attrs_at + attr_size - 16])]
        self.records, self.traces, self.features = [], {}, {}
        end = at + size
        while at < end:
            kind, misc, length = struct.unpack_from("<IHH", data, at)
            body = bytearray(data[at + 8 : at + length])
            at += length
            if kind == AUXTRACE:
                count, offset, _, _, tid, cpu = struct.unpack_from("<3QIii", body)
                self.traces.setdefault((cpu, tid), []).append((offset, data[at : at + count]))
                at += count
            else:
                self.records.append([kind, misc, body])

    def packets(self, cpu=-1, tid=-1):
        [(_, packets)] = self.traces[cpu, tid]
        return packets

    def of_kind(self, kind):
        return [each for each in self.records if each[0] == kind]

    def drop(self, kind):
        self.records = [each for each in self.records if each[0] != kind]

    def set_info(self, at, value):
        struct.pack_into("<Q", self.of_kind(AUXTRACE_INFO)[0][2], at, value)

    def set_attr(self, at, value):
        struct.pack_into("<Q", self.attrs[0], at, value)

    def stream(self, squeeze=None):
        """`squeeze` turns the kernel's records into compressed ones."""
        kernel = b"".join(record(k, body, misc) for k, misc, body in self.records if k < ATTR)
        out = b"".join(record(k, body, misc) for k, misc, body in self.records if k >= ATTR)
        out += squeeze(kernel) if squeeze else kernel
        for index, ((cpu, tid), parts) in enumerate(self.traces.items()):
            for offset, packets in parts:
                head = struct.pack("<3QIii4x", len(padded(packets)), offset, 0, index, tid, cpu)
                out += record(AUXTRACE, head) + padded(packets)
        return out

    def as_file(self, squeeze=None):
        count, attr_size = len(self.attrs), len(self.attrs[0]) + 16
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        attrs = b"".join(a + struct.pack("<2Q", 104 + 8 * i, 8) for i, a in enumerate(self.attrs))
        data, data_at = self.stream(squeeze), 104 + len(ids) + len(attrs)
        at, table = data_at + len(data) + 16 * len(self.features), b""
        for _, body in sorted(self.features.items()):
            table += struct.pack("<2Q", at, len(body))
            at += len(body)
        sections = [104 + len(ids), len(attrs), data_at, len(data)]
        bits = sum(1 << feature for feature in self.features)
        header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, attr_size, *sections, bits)
        bodies = b"".join(body for _, body in sorted(self.features.items()))
        return header + ids + attrs + data + table + bodies

    def as_pipe(self, squeeze=None):
        out = struct.pack("<8sQ", b"PERFILE2", 16)
        for number, attr in enumerate(self.attrs, 1):
            out += record(ATTR, attr + struct.pack("<Q", number))
        for feature, body in self.features.items():
            if feature == 1:
                out += record(TRACING_DATA, struct.pack("<Q", len(padded(body)))) + padded(body)
            else:
                out += record(FEATURE, struct.pack("<Q", feature) + padded(body))
        return out + self.stream(squeeze)


class InputCase(Case):
    def take_apart(self, script):
        """The recording is also left whole, as toy.data."""
        return PerfData((self.folder / self.synthesize(script)).read_bytes())

    def write(self, data, name="changed.data"):
        (self.folder / name).write_bytes(data.as_file() if isinstance(data, PerfData) else data)
        return name

    def rows(self, recording, query):
        return [tuple(row.values()) for row in self.sql(recording, query)]

    def addresses(self, recording):
        return [ip for (ip,) in self.rows(recording, "SELECT ip FROM instructions")]

    def counts(self, recording):
        query = "SELECT tid, sum(insn_count) FROM threads WHERE insn_count GROUP BY tid"
        return dict(self.rows(recording, query))

    def errors(self, recording):
        query = "SELECT tid, idx, name FROM errors JOIN threads USING(thread) ORDER BY seq"
        return self.rows(recording, query)

    def assert_same(self, recording, other):
        for query in [
            "SELECT pid, tid, comm, insn_count, first_tsc, last_tsc FROM threads",
            "SELECT thread, ip, tsc, cpu, function, recovered FROM instructions",
            "SELECT thread, idx, tsc, cpu, ip, name FROM errors",
            "SELECT thread, idx, tsc, cpu, kind, detail FROM events",
        ]:
            self.assertEqual(self.rows(recording, query), self.rows(other, query))

    def assert_refused(self, message, *argv, status=1):
        stderr = self.ptscope(*argv, status=status).stderr
        self.assertIn(message, stderr)
        return stderr
