"""Includes point one way, and each library stays in its layer."""

import re
import unittest

from harness import SOURCE, main

DECODE = ["format", "code", "names", "trace", "load", "flow", "calls"]
LAYERS = ["base", *(f"decode/{part}" for part in DECODE), "storage", "analysis", "ui", "src"]
HOMES = {
    r"n?curses(w/.*)?\.h|term\.h": "ui/terminal.c",
    r"sqlite3(ext)?\.h": "storage/",
    r"intel-pt\.h|capstone/.*|g?elf\.h|libelf\.h|elfutils/.*": "decode/",
    r"pub_tool_.*|libvex.*": "src/record/tool/",
}
# The ELF header's layout is the kernel's interface, and no library.
ANYWHERE = {"elf.h"}


def includes():
    for layer in LAYERS:
        for path in sorted((SOURCE / layer).rglob("*.[ch]")):
            for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
                yield str(path.relative_to(SOURCE)), name


def height(path):
    return next((i for i, layer in enumerate(LAYERS) if path.startswith(layer + "/")), None)


class Layers(unittest.TestCase):
    def test_includes_point_down(self):
        pairs = [(path, name) for path, name in includes() if height(name) is not None]
        self.assertGreater(len(pairs), 100)
        for path, name in pairs:
            self.assertLessEqual(height(name), height(path), f"{path} includes {name}")

    def test_libraries_stay_at_home(self):
        for pattern, home in HOMES.items():
            users = [p for p, n in includes() if re.fullmatch(pattern, n) and n not in ANYWHERE]
            self.assertTrue(users, pattern)
            self.assertEqual([path for path in users if not path.startswith(home)], [], pattern)


if __name__ == "__main__":
    main()
