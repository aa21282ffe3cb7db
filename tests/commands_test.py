"""The text commands, as a user meets them."""

import csv
import io
import json
import os
import re
import subprocess

from harness import PTSCOPE, SOURCE, Case, main

TWO_THREADS = (
    "process 7 server; on write_out; tsc 1000250; off; wait 250; on hop; tip 0x9000;"
    "wait 500; psb write_syscall; off; thread 8 worker; run 100; pause; exit"
)
HOSTILE = '=cmd|"\x1b[2J",\udcff'


class Dump(Case):
    def dump(self, *options):
        return self.ptscope("dump", self.synthesize(TWO_THREADS), *options).stdout.splitlines()

    def test_by_default_it_shows_everything_in_line(self):
        self.assertEqual(
            [line.split() for line in self.dump()],
            [
                line.split()
                for line in """idx ms ip location disasm
                0 0.000000 -- exec server
                0 0.000000 40104b -- trace_on
                0 ~0.000000 40104b write_out mov eax, 1
                1 ~0.000000 401050 write_out+0x5 syscall
                2 0.000250 -- trace_off
                2 0.000500 401060 -- trace_on
                2 ~0.000500 401060 hop nop
                3 ~0.000500 401061 hop+0x1 jmp rax
                4 0.000500 9000 !! pte_nomap the recording maps nothing at this address
                4 ~0.001000 401050 write_out+0x5 syscall
                5 0.001000 -- trace_off""".splitlines()
            ],
        )

    def test_one_field_is_a_bare_list_and_gaps_are_still_mentioned(self):
        done = self.ptscope("dump", self.synthesize(TWO_THREADS), "--fields", "ip")
        self.assertEqual(done.stdout.split("\n"), "40104b 401050 401060 401061 401050 ".split(" "))
        self.assertIn("missing in 1 place", done.stderr)

    def test_position_count_and_direction(self):
        fields = ("--fields", "idx")
        self.assertEqual(self.dump(*fields, "--at", "8:50%", "--count", "2"), ["50", "51"])
        self.assertEqual(self.dump(*fields, "--at", "8:", "--reverse", "-n2"), ["99", "98"])
        self.assertEqual(self.dump(*fields, "--at", "600ns", "--reverse"), list("3210"))
        self.assertEqual(self.dump(*fields, "--count", "0"), [])

    def test_a_long_dump_agrees_with_sql_in_both_directions(self):
        path = self.synthesize("set psb-period 200; process 7; run 1500; ovf compute; run 1500")
        names = "idx,tsc,ip,class,cpu,recovered,location,file"
        query = f"SELECT {names} FROM instructions".replace(",ip", ",printf('%x', ip) AS ip")

        def rows(*arguments):
            return [line.lstrip() for line in self.ptscope(*arguments).stdout.splitlines()[1:]]

        for form in "table", "csv":
            expected = rows("sql", path, query, "--format", form)
            dump = ("dump", path, "--fields", names, "--format", form)
            self.assertEqual(rows(*dump), expected)
        self.assertEqual(rows(*dump, "--reverse"), expected[::-1])

    def test_the_end_comes_with_its_events(self):
        rows = json.loads("".join(self.dump("--at", "8:end", "-n", "1", "--format", "json")))
        self.assertEqual([row["kind"] for row in rows], ["instruction"] + 3 * ["event"])
        self.assertEqual(rows[-1]["location"], "thread_exit")


class Info(Case):
    def test_counts_by_thread_and_in_total(self):
        name = self.synthesize(TWO_THREADS)
        facts = json.loads(self.ptscope("info", name, "--format", "json").stdout)
        server, total = facts["threads"][0], facts["total"]
        self.assertEqual(server["errors"], {"pte_nomap": 1})
        self.assertEqual(server["events"], {"exec": 1, "trace_off": 2, "trace_on": 2})
        self.assertEqual((server["instructions"], server["instructions_with_events"]), (5, 2))
        self.assertEqual((total["instructions"], total["tsc_errors"]), (105, {}))
        self.assertGreater(facts["index"]["decode_ns"], 0)
        self.assertGreater(facts["index"]["memory_bytes"], 0)

        self.assertRegex(self.ptscope("info", name).stdout, r"errors +1 pte_nomap")
        rows = self.ptscope("info", name, "--format", "tsv").stdout.splitlines()
        self.assertIn("threads.1.comm\tworker", rows)


class Formats(Case):
    def comm(self, *options):
        name = self.synthesize(f"process 7 {HOSTILE}; run 5; pause")
        return self.ptscope("sql", name, "SELECT comm, NULL, -1 FROM threads", *options).stdout

    def test_names_stay_text(self):
        escaped = '=cmd|"\\x1b[2J",\\xff'
        self.assertEqual(self.comm("--format", "tsv", "--no-header"), f"{escaped}\t\t-1\n")
        rows = list(csv.reader(io.StringIO(self.comm("--format", "csv"))))
        self.assertEqual(rows[1], ["'" + escaped, "", "-1"])
        rows = json.loads(self.comm("--format", "JSON"))
        self.assertEqual(rows, [{"comm": escaped, "NULL": None, "-1": -1}])
        self.assertIn(escaped, self.comm())
        self.assertIn(escaped, self.ptscope("info", "toy.data").stdout)

    def test_formats_for_programs_ignore_the_locale(self):
        name = self.synthesize("process 7 caf\u00e9; run 5; pause")
        self.env["LC_ALL"] = "C"
        query = ("sql", name, "SELECT comm FROM threads", "--no-header")
        self.assertEqual(self.ptscope(*query, "--format", "tsv").stdout, "caf\u00e9\n")
        self.assertEqual(self.ptscope(*query).stdout, "caf\\xc3\\xa9\n")

    def test_no_rows_is_still_json(self):
        self.assertEqual(self.sql(self.synthesize(TWO_THREADS), "SELECT 1 WHERE 0"), [])


class Mistakes(Case):
    def refusal(self, *argv, status=1):
        done = self.ptscope(*argv, status=status)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_a_bad_file_gets_a_cause_and_a_remedy(self):
        (self.folder / "empty.data").touch()
        (self.folder / "notes.txt").write_text("some notes\n" * 20)
        self.ptscope("index", self.synthesize(TWO_THREADS))
        (self.folder / "head.data").write_bytes((self.folder / "toy.data").read_bytes()[:50])
        causes = {
            "absent.data": "No such file",
            "empty.data": "is empty",
            "notes.txt": "not a recording",
            "head.data": "cut short",
            "toy.data.sqlite": "a database",
            "/dev/zero": "not a regular file",
            PTSCOPE: "a program",
        }
        for name, cause in causes.items():
            for command in ("info", "dump", "index", "view"):
                self.assertRegex(self.refusal(command, name), f"{cause}.*\nhint: ")

    def test_a_file_cut_short_opens_as_far_as_it_goes(self):
        name = self.synthesize("set psb-period 200; process 7; run 50000; pause")
        whole = self.ptscope("dump", name, "--fields", "ip").stdout
        os.truncate(self.folder / name, (self.folder / name).stat().st_size - 5000)
        done = self.ptscope("dump", name, "--fields", "ip")
        self.assertIn("cut short", done.stderr)
        self.assertTrue(len(whole) // 2 < len(done.stdout) < len(whole))
        self.assertTrue(whole.startswith(done.stdout))

    def test_wrong_usage_has_status_2(self):
        name = self.synthesize(TWO_THREADS)
        for argv, complaint in (
            (["dump"], "needs FILE"),
            (["dump", name, "--cuont", "3"], "no option '--cuont'"),
            (["dump", name, "--count"], "needs a value"),
            (["dump", name, "--count", "x"], "whole number"),
            (["dump", name, "--fields", "ip,adress"], "no field 'adress'"),
            (["dump", name, "--at", "soon"], "not a position"),
            (["info", name, "--format", "xml"], "table, tsv, csv or json"),
            (["index", name, "-j", "0"], "from 1 to"),
            (["sql", name, "SELECT", "1"], "does not expect '1'"),
        ):
            self.assertIn(complaint, self.refusal(*argv, status=2))

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w", encoding="ascii") as full:
            argv = [PTSCOPE, "info", self.synthesize(TWO_THREADS)]
            done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, env=self.env,
                                  cwd=self.folder, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"No space left", done.stderr)


class Demo(Case):
    def test_it_finds_the_wait_on_the_lock(self):
        said = self.ptscope("demo", "-o", "demo.data").stderr
        position = said.split("--at ")[1].split()[0]
        rows = self.ptscope("dump", "demo.data", "--at", position, "-r", "-n", "200").stdout
        self.assertIn("syscall", rows.splitlines()[1])
        self.assertIn("pthread_mutex_lock", rows)

    def test_the_manuals_queries_and_columns_are_true(self):
        self.ptscope("demo", "-o", "demo.data")
        manual = (SOURCE / "doc" / "sql.md").read_text()
        queries = re.findall(r"```sql\n(.*?)```", manual, re.S)
        tables = re.findall(r"^\| `(\w+)`[ *]*\| ((?:\w+, )+\w+) \|$", manual, re.M)
        self.assertGreater(min(len(queries), len(tables)), 2)
        for query in queries:
            self.assertTrue(self.sql("demo.data", query), query)
        for table, columns in tables:
            self.sql("demo.data", f"SELECT {columns} FROM {table} LIMIT 1")


if __name__ == "__main__":
    main()
