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
EXTRA_DIST = ARCHITECTURE.md LICENSE scripts doc/commands.md doc/sql.md

# From analysis/ down: no terminal, and no command line.
libcore_a_SOURCES = \
	base/array.h \
	base/background.c base/background.h \
	base/cache.c base/cache.h \
	base/cleanup.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/heap.c base/heap.h \
	base/macros.h \
	base/map.c base/map.h \
	base/memory.c base/memory.h \
	base/number.c base/number.h \
	base/pipeline.c base/pipeline.h \
	base/progress.h \
	base/reader.h \
	base/signal_name.h \
	base/text.c base/text.h \
	base/thread.h \
	base/value.h \
	base/varint.h \
	decode/block.c decode/block.h \
	decode/block_table.c decode/block_table.h \
	decode/call_flags.c decode/call_flags.def decode/call_flags.h \
	decode/call_stack.c decode/call_stack.h \
	decode/call_summary.c decode/call_summary.h \
	decode/clock.c decode/clock.h \
	decode/code.c decode/code.h \
	decode/coverage.c decode/coverage.h \
	decode/decoder.c decode/decoder.h \
	decode/disassembler.c decode/disassembler.h \
	decode/events.c decode/events.def decode/events.h \
	decode/flow.c decode/flow.h \
	decode/flow_error.c \
	decode/flow_event.c \
	decode/flow_ipt.c decode/flow_ipt.h \
	decode/flow_log.c decode/flow_log.h \
	decode/flow_run.c \
	decode/graph.c decode/graph.h \
	decode/image.c decode/image.h \
	decode/image_options.h \
	decode/instruction.c decode/instruction.h \
	decode/location.c decode/location.h \
	decode/own_format.h \
	decode/packet_clock.c decode/packet_clock.h \
	decode/packets.c decode/packets.h \
	decode/perf_code.c \
	decode/perf_file.c decode/perf_file.h \
	decode/perf_format.h \
	decode/perf_load.c decode/perf_load.h \
	decode/perf_loader.h \
	decode/perf_own.c \
	decode/perf_sideband.c \
	decode/perf_trace.c \
	decode/recording.c decode/recording.h \
	decode/recovery.c decode/recovery.h \
	decode/remark.c decode/remark.h \
	decode/schedule.c decode/schedule.h \
	decode/segment.c decode/segment.h \
	decode/site.c decode/site.h \
	decode/skim.c decode/skim.h \
	decode/skim_quick.c \
	decode/skim_state.h \
	decode/space.c decode/space.h \
	decode/stack_fibers.c decode/stack_fibers.h \
	decode/stack_judge.c decode/stack_judge.h \
	decode/stack_paths.c decode/stack_paths.h \
	decode/stack_plan.c decode/stack_plan.h \
	decode/stream.c decode/stream.h \
	decode/symbols.c decode/symbols.h \
	decode/tasks.c decode/tasks.h \
	decode/transfer.h \
	storage/call_fields.c storage/call_fields.h \
	storage/call_replay.c storage/call_replay.h \
	storage/call_tree_table.c \
	storage/call_writer.c storage/call_writer.h \
	storage/calls.c storage/calls.h \
	storage/calls_table.c \
	storage/chunk_calls.c storage/chunk_calls.h \
	storage/chunks.c storage/chunks.h \
	storage/db.c storage/db.h \
	storage/fields.c storage/fields.h \
	storage/gap_addresses.c storage/gap_addresses.h \
	storage/gap_addresses_table.c \
	storage/image_rows.c storage/image_rows.h \
	storage/index.c storage/index.h \
	storage/index_file.c storage/index_file.h \
	storage/index_private.h \
	storage/indexer.c storage/indexer.h \
	storage/instructions.c storage/instructions.h \
	storage/instructions_table.c \
	storage/long_calls.c storage/long_calls.h \
	storage/notes.c storage/notes.h \
	storage/packed_tree.c storage/packed_tree.h \
	storage/place.h \
	storage/profile.c storage/profile.h \
	storage/profile_writer.c storage/profile_writer.h \
	storage/query.c storage/query.h \
	storage/schema.c storage/schema.h \
	storage/steps.c storage/steps.h \
	storage/stitcher.c storage/stitcher.h \
	storage/thread_table.c storage/thread_table.h \
	storage/thread_writer.c storage/thread_writer.h \
	storage/tree_builder.c storage/tree_builder.h \
	storage/tsc_ranges_table.c \
	storage/virtual_tables.c storage/virtual_tables.h \
	analysis/position.c analysis/position.h

libui_a_SOURCES =

ptscope_SOURCES = \
	src/call_listing.c src/call_listing.h \
	src/cell.c src/cell.h \
	src/cmd_demo.c \
	src/cmd_dump.c \
	src/cmd_index.c \
	src/cmd_info.c \
	src/cmd_sql.c \
	src/command.c src/command.h \
	src/commands.def \
	src/facts.c src/facts.h \
	src/field_choice.c src/field_choice.h \
	src/json.c src/json.h \
	src/listing.c src/listing.h \
	src/main.c \
	src/report.c src/report.h \
	src/session.c src/session.h \
	src/table.c src/table.h
ptscope_LDADD = libui.a libcore.a $(UI_LIBS) $(CORE_LIBS)

# Unit tests are cmocka programs. The others are Python scripts that drive the built program.
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = python3
AM_TESTS_ENVIRONMENT = unset DEBUGINFOD_URLS; \
	export PTSCOPE_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1;
SCRIPT_TESTS = \
	tests/commands_test.py \
	tests/index_file_test.py \
	tests/layers_test.py
TESTS += $(SCRIPT_TESTS)
EXTRA_DIST += $(SCRIPT_TESTS) tests/harness.py

# A cmocka program links with these. tests/NAME.c is its source, unless it says otherwise.
LDADD = libtest.a libui.a libcore.a $(CMOCKA_LIBS) $(UI_LIBS) $(CORE_LIBS)

if HAVE_CMOCKA
check_LIBRARIES += libtest.a
libtest_a_SOURCES = \
	tests/inspect.c tests/inspect.h \
	tests/random_recording.c tests/random_recording.h \
	tests/synth.c tests/synth.h tests/synth_cpu.c tests/synth_private.h tests/synth_script.c \
	tests/unit.h
AM_CPPFLAGS += -DTOY_PROGRAM='"$(abs_builddir)/tests/toy"'

EXTRA_DIST += tests/programs/toy.S
CLEANFILES += tests/toy
EXTRA_libtest_a_DEPENDENCIES = tests/toy
tests/toy: tests/programs/toy.S
	$(AM_V_CCLD)$(CC) -nostdlib -static -no-pie -Wl,-e,main,-Ttext=0x401000 -o $@ $<

UNIT_TESTS = \
	tests/base_test \
	tests/flow_test \
	tests/position_test \
	tests/property_test \
	tests/sql_test \
	tests/threads_test \
	tests/time_test
check_PROGRAMS += $(UNIT_TESTS) tests/synthesize
TESTS += $(UNIT_TESTS)
endif

# For scripts/lint.
print-cflags:
	@printf '%s\n' $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=gnu11 $(WARNINGS)
.PHONY: print-cflags

include bench/local.am
include decode/images.am
include decode/inputs.am
include decode/names.am
include src/record/local.am
include tests/stacks.am
include ui/local.am
