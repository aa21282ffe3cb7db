"""perf.data in each of the shapes that perf gives it."""

import json
import os
import shutil
import struct
import subprocess

import perf_data as perf
from harness import main
from perf_data import PSB, InputCase

LONG_RUN = "set psb-period 100; process 100; run 3000; pause"
TWO_CPUS = """cpu 0; process 100; thread 101; thread 102;
    switch 100; run 100; pause; switch 101; run 200; pause; switch 100; run 50; pause; switch 0;
    cpu 1; switch 102; run 400; pause; switch 0"""
TRUTH = {100: 150, 101: 200, 102: 400}
UNKNOWN = -1


class Snapshots(InputCase):
    def snapshots(self, *ranges):
        data = self.take_apart(LONG_RUN)
        packets = data.packets(tid=100)
        data.set_info(perf.SNAPSHOT_AT, 1)
        # The offsets that perf estimates are no help.
        data.traces[-1, 100] = [(4096, packets[start:end]) for start, end in ranges]
        return self.write(data)

    def test_a_wrapped_ring_begins_at_its_first_psb(self):
        ring = self.snapshots((333, None))
        addresses = self.addresses(ring)
        self.assertTrue(1000 < len(addresses) < 3000)
        self.assertEqual(addresses, self.addresses("toy.data")[-len(addresses) :])
        self.assertEqual(self.errors(ring), [])

    def test_nothing_counts_twice_where_they_overlap(self):
        for cut in range(700, 708):
            with self.subTest(cut=cut):
                joined = self.snapshots((0, 300), (0, cut), (150, cut), (401, None))
                self.assertEqual(self.addresses(joined), self.addresses("toy.data"))
                self.assertEqual(self.errors(joined), [])
                calls = "SELECT first_idx, last_idx, depth, function, flags FROM calls"
                self.assertEqual(self.sql(joined, calls), self.sql("toy.data", calls))

    def test_a_hole_between_two_is_a_gap(self):
        joined = self.snapshots((0, 400), (801, None))
        [(_, idx, name)] = self.errors(joined)
        addresses, truth = self.addresses(joined), self.addresses("toy.data")
        self.assertEqual(name, "lost_data")
        self.assertEqual(addresses[:idx], truth[:idx])
        self.assertEqual(addresses[idx:], truth[idx - len(addresses) :])
        self.assertTrue(0 < idx < len(addresses) < len(truth))
        self.ptscope("verify", joined)

    def test_what_a_younger_ring_has_lost_is_a_gap(self):
        data = self.take_apart(
            "set psb-period 100; cpu 0; process 100; switch 100; run 70; pause; switch 0;"
            "cpu 1; switch 100; run 3000; pause"
        )
        data.set_info(perf.SNAPSHOT_AT, 1)
        data.traces[1, -1] = [(0, data.packets(cpu=1)[601:])]
        self.assertEqual(self.errors(self.write(data)), [(100, 70, "lost_data")])
        self.ptscope("verify", "changed.data")


class LostTrace(InputCase):
    def with_aux_record(self, flags):
        data = self.take_apart(TWO_CPUS + "; psb; switch 102; run 30; pause")
        offset = data.packets(cpu=1).rindex(PSB)
        body = struct.pack("<3Q", 8, offset - 8, flags) + perf.sample_id(102, cpu=1)
        data.records.append([perf.AUX, 0, body])
        return self.write(data)

    def test_a_truncated_record_is_a_gap_in_its_own_buffer(self):
        self.assertEqual(self.errors(self.with_aux_record(0)), [])
        truncated = self.with_aux_record(1)
        self.assertIn((102, 400, "lost_data"), self.errors(truncated))
        self.assertEqual({tid for tid, _, _ in self.errors(truncated)}, {102})
        self.assertEqual(self.counts(truncated), {**TRUTH, 102: 430})

    def test_a_partial_record_names_its_cause(self):
        partial = self.with_aux_record(4)
        self.assertIn("virtualization", self.ptscope("index", partial).stderr)
        self.assertIn((102, 400, "lost_data"), self.errors(partial))


class Owners(InputCase):
    def test_a_dropped_switch_makes_the_owner_unknown_and_spares_other_cpus(self):
        for setting, lost, expected in [
            ("", "in", {100: 150, UNKNOWN: 200, 102: 400}),
            ("", "out", {100: 50, UNKNOWN: 100, 101: 200, 102: 400}),
            ("set cpu-wide;", "out", TRUTH),
            ("set cpu-wide;", "in+out", {100: 50, UNKNOWN: 300, 102: 400}),
        ]:
            with self.subTest(setting=setting, lost=lost):
                script = setting + TWO_CPUS.replace("switch 101", f"switch 101 {lost}")
                self.assertEqual(self.counts(self.synthesize(script)), expected)

    def test_a_thread_seen_elsewhere_has_lost_its_last_switch(self):
        script = """cpu 0; process 100; thread 101; switch 100; run 10; pause;
            switch 101 in+out; run 20; pause; cpu 1; switch 100; run 40; pause"""
        data = self.take_apart(script)
        self.follow_tasks(data)
        self.assertEqual(self.counts(self.write(data)), {100: 40, UNKNOWN: 30})

    def test_lost_records_put_their_turn_in_doubt(self):
        data = self.take_apart(TWO_CPUS.replace("run 50", "psb; run 50"))
        time = perf.time_of(data.of_kind(perf.SWITCH)[2][2]) + 1
        data.records.append([perf.LOST, 0, bytes(16) + perf.sample_id(101, time, cpu=0)])
        self.assertEqual(self.counts(self.write(data)), {100: 150, 102: 400})
        self.assertEqual(self.errors("changed.data"), [(UNKNOWN, 0, "pte_nomap")])
        self.assertIn("lost records", self.ptscope("index", "changed.data").stderr)

    def follow_tasks(self, data):
        data.traces = {(cpu, 100): parts for (cpu, _), parts in data.traces.items()}

    def test_without_switches_only_a_lone_thread_is_known(self):
        lone = "cpu 0; process 100; switch 100; run 10; pause"
        for script, expected in [(TWO_CPUS, {UNKNOWN: 750}), (lone, {100: 10})]:
            data = self.take_apart(script)
            data.drop(perf.SWITCH)
            data.set_info(perf.SWITCH_KIND_AT, 0)
            self.follow_tasks(data)
            self.assertEqual(self.counts(self.write(data)), expected)

    def test_without_timestamps_only_a_cpu_with_one_thread_is_known(self):
        untimed = self.synthesize("set untimed;" + TWO_CPUS)
        self.assertEqual(self.counts(untimed), {UNKNOWN: 350, 102: 400})

    def test_timestamps_only_in_psbs_cannot_place_a_switch_between_them(self):
        tsc_only, user_only = 1 << 10, 1 << 5
        for seam, expected in [("", {UNKNOWN: 300, 100: 50, 102: 400}), ("psb;", TRUTH)]:
            script = TWO_CPUS.replace("pause;", f"pause; {seam}").replace("; run", f"; {seam} run")
            data = self.take_apart("set cpu-wide;" + script)
            data.set_attr(perf.CONFIG_AT, tsc_only)
            data.attrs[0][perf.FLAGS_AT] |= user_only
            self.assertEqual(self.counts(self.write(data)), expected)

    def test_a_thread_that_is_not_traced_owns_nothing(self):
        data = self.take_apart(
            "set cpu-wide; cpu 0; process 100; switch 100; run 10; pause; switch 0;"
            "wait 1000; select 100; run 5; pause; switch 100; run 20; pause"
        )
        self.follow_tasks(data)
        self.assertEqual(self.counts(self.write(data)), {100: 35})


SWITCH_FORMAT = b"""name: sched_switch
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:pid_t next_pid;\toffset:4;\tsize:4;\tsigned:1;
\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\tsigned:1;
\tfield:long prev_state;\toffset:12;\tsize:8;\tsigned:1;

print fmt: "%d", REC->prev_pid
"""


class Shapes(InputCase):
    def with_tracepoint(self):
        data = self.take_apart("set cpu-wide;" + TWO_CPUS)
        for _, misc, body in data.of_kind(perf.SWITCH_CPU_WIDE):
            _, next_tid, pid, tid = struct.unpack_from("<4i", body)
            head = struct.pack("<QQiiQi4x", 2, 0, pid, tid, perf.time_of(body), perf.cpu_of(body))
            raw = struct.pack("<IH2xiiq", 20, 77, next_tid, tid, tid == 101)
            if misc & perf.SWITCH_OUT:
                data.records.append([perf.SAMPLE, 0, head + raw])
        data.drop(perf.SWITCH_CPU_WIDE)
        data.set_info(perf.SWITCH_KIND_AT, 1)

        attr = bytearray(data.attrs[0])
        struct.pack_into("<I4xQ", attr, 0, 2, 77)
        struct.pack_into("<I", attr, 4, len(attr))
        attr[perf.SAMPLE_TYPE_AT + 1] |= 4  # PERF_SAMPLE_RAW
        data.attrs.append(attr)
        headers = b"".join(name + bytes(9) for name in [b"header_page", b"header_event"])
        systems = struct.pack("<II6sIQ", 0, 1, b"sched", 1, len(SWITCH_FORMAT)) + SWITCH_FORMAT
        data.features[1] = b"\x17\x08Dtracing0.6\0\0\x08\0\x10\0\0" + headers + systems
        return data

    def test_switches_can_be_tracepoints(self):
        data = self.with_tracepoint()
        query = """SELECT tid, detail FROM events JOIN threads USING(thread)
            WHERE kind = 'switch_out' AND tid > 100"""
        for shape in [data.as_file(), data.as_pipe()]:
            self.assertEqual(self.counts(self.write(shape)), TRUTH)
            self.assertEqual(self.rows("changed.data", query), [(101, ""), (102, "preempted")])
        self.ptscope("pack", "changed.data", "-o", "packed.data")
        self.assert_same("packed.data", "changed.data")

    def test_a_piped_file_is_read_from_a_file_or_a_pipe(self):
        piped = self.write(self.take_apart(TWO_CPUS).as_pipe())
        self.assert_same(piped, "toy.data")
        expected = self.ptscope("dump", piped).stdout
        for name in ["-", "/dev/stdin"]:
            with subprocess.Popen(["cat", self.folder / piped], stdout=subprocess.PIPE) as cat:
                self.assertEqual(self.ptscope("dump", name, stdin=cat.stdout).stdout, expected)

    def test_a_pipe_has_no_date_to_check_code_by(self):
        script = f"process 100; map 0x400000 0x2000 {perf.TOY}; wait 9; run 90; pause"
        piped = self.write(self.take_apart(script).as_pipe())
        self.assertIn("the date", self.ptscope("index", piped).stderr)
        with subprocess.Popen(["cat", self.folder / piped], stdout=subprocess.PIPE) as cat:
            said = self.ptscope("index", "-", stdin=cat.stdout).stderr
        self.assertRegex(said, "nothing could be checked|only the inode was checked")

    def test_an_empty_pipe_is_refused_at_once(self):
        os.mkfifo(self.folder / "fifo")
        self.assert_refused("empty pipe", "info", "fifo")
        self.assert_refused("empty pipe", "info", "-")

    def test_a_folder_stands_for_its_data_file(self):
        (self.folder / "perf.data").mkdir()
        shutil.copy(self.folder / self.synthesize(TWO_CPUS), self.folder / "perf.data" / "data")
        self.assert_same("perf.data/", "toy.data")
        self.assertTrue((self.folder / "perf.data.sqlite").exists())

    def squeezer(self, kind, length=None):
        """zstd's stored blocks, in a frame that never ends and is cut anywhere, as perf's is."""

        def squeeze(records):
            frame = b"\x28\xb5\x2f\xfd\x00\x58" + struct.pack("<I", len(records) << 3)[:3] + records
            parts = [frame[at : at + 101] for at in range(0, len(frame), 101)][:length]
            if kind == perf.COMPRESSED2:
                parts = [struct.pack("<Q", len(part)) + perf.padded(part) for part in parts]
            return b"".join(perf.record(kind, part) for part in parts)

        return squeeze

    def test_compressed_records_are_unpacked(self):
        data = self.take_apart(TWO_CPUS)
        for kind in [perf.COMPRESSED, perf.COMPRESSED2]:
            for shape in [data.as_file, data.as_pipe]:
                self.assert_same(self.write(shape(self.squeezer(kind))), "toy.data")
                self.assertNotIn("cut short", self.ptscope("index", "changed.data").stderr)
        self.write(data.as_file(self.squeezer(perf.COMPRESSED, length=3)))
        self.assertIn("cut short", self.ptscope("index", "changed.data").stderr)

    def test_tnt_disable_is_named(self):
        data = self.take_apart(LONG_RUN)
        data.set_attr(perf.CONFIG_AT, 1 << 55)
        self.assert_refused("without 'notnt'", "info", self.write(data))


class NewerPackets(InputCase):
    def assert_ignored(self, packets):
        script = "process 100; on hop_jump; tip parse; {}; tnt TN; tip leaf; fup leaf_return; off"
        plain = self.synthesize(script.format(""), "plain.data")
        newer = self.synthesize(script.format(packets))
        self.assertEqual(self.errors(newer), [])
        self.assertEqual(self.addresses(newer), self.addresses(plain))
        query = "SELECT idx, kind, ip FROM events"
        self.assertEqual(self.rows(newer, query), self.rows(plain, query))
        self.ptscope("verify", newer)

    def test_event_trace(self):
        self.assert_ignored("bytes 02 53 00 11 22 33 44 55 66 77 88 02 13 81 0e; fup parse_loop")

    def test_triggers(self):
        self.assert_ignored("bytes d9 00 01 d9 c0 01 00 00; fup parse")

    def test_pebs_blocks_of_any_length(self):
        short, long = "0c 02 02 02 02 ", "14 0d 0d 0d 0d 0d 0d 0d 0d "
        block = f"02 63 81 {short} 00 {short} 02 63 10 {long * 32} 02 b3"
        self.assert_ignored(f"bytes {block}; fup parse_loop")

    def test_a_claimed_fup_still_counts_for_later_addresses(self):
        script = """process 100; map-toy 0x7f0000000000; on hop_jump;
            bytes 02 63 81 02 b3; fup 0x7f0000401000; tip 0x7f0000401000; fup 0x7f0000401001; off"""
        self.assertEqual(self.addresses(self.synthesize(script))[1:], [0x7F0000401000])

    def test_other_unknown_packets_are_errors(self):
        script = "process 100; on hop_jump; tip hop_jump; bytes 02 ff; tip leaf"
        [(_, _, name)] = self.errors(self.synthesize(script))
        self.assertEqual(name, "pte_bad_opc")


class Verify(InputCase):
    def test_it_prints_its_counts_or_fails_at_a_difference(self):
        done = self.ptscope("verify", self.synthesize(LONG_RUN), "--format", "json")
        self.assertEqual(json.loads(done.stdout)[0]["instructions"], 3000)
        script = "process 1; on compute; psb leaf_return; tnt T; fup after_leaf+3; off"
        self.assert_refused("but the index has", "verify", self.synthesize(script))


if __name__ == "__main__":
    main()
