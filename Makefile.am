ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir) $(CORE_CFLAGS) $(UI_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZERS)
AM_LDFLAGS = -pthread $(SANITIZERS)

bin_PROGRAMS = ptscope
noinst_LIBRARIES = libcore.a libui.a
check_PROGRAMS =
check_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = LICENSE

# From analysis/ down: no terminal, and no command line.
libcore_a_SOURCES = \
	base/array.h \
	base/cleanup.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/macros.h \
	base/map.c base/map.h \
	base/memory.c base/memory.h \
	base/number.c base/number.h \
	base/progress.h \
	base/text.c base/text.h \
	decode/own_format.h \
	decode/perf_format.h

libui_a_SOURCES =

ptscope_SOURCES = \
	src/command.c src/command.h src/commands.def \
	src/main.c \
	src/report.c src/report.h
ptscope_LDADD = libui.a libcore.a $(UI_LIBS) $(CORE_LIBS)

# Unit tests are cmocka programs. The others are Python scripts that drive the built program.
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = python3
AM_TESTS_ENVIRONMENT = export PTSCOPE_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1;
EXTRA_DIST += tests/harness.py

include src/record/local.am
include ui/local.am
