ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir) $(CORE_CFLAGS) $(UI_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZERS)
AM_LDFLAGS = -pthread $(SANITIZERS)

EXTRA_DIST = ARCHITECTURE.md LICENSE doc scripts

## The program

bin_PROGRAMS = ptscope
noinst_LIBRARIES = libcore.a libui.a
ptscope_LDADD = libui.a libcore.a $(UI_LIBS) $(CORE_LIBS)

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
	decode/format/build_id.c decode/format/build_id.h \
	decode/format/elf_file.c decode/format/elf_file.h \
	decode/format/newer_packets.c decode/format/newer_packets.h \
	decode/format/own_format.h \
	decode/format/packet_clock.c decode/format/packet_clock.h \
	decode/format/packets.c decode/format/packets.h \
	decode/format/perf_file.c decode/format/perf_file.h \
	decode/format/perf_format.h \
	decode/format/perf_tracepoint.c decode/format/perf_tracepoint.h \
	decode/format/perf_writer.c decode/format/perf_writer.h \
	decode/format/pt_writer.h \
	decode/code/candidates.c decode/code/candidates.h \
	decode/code/code.c decode/code/code.h \
	decode/code/debuginfod.c decode/code/debuginfod.h \
	decode/code/image.c decode/code/image.h \
	decode/code/image_code.c \
	decode/code/image_debug.c \
	decode/code/image_kernel.c \
	decode/code/image_names.c decode/code/image_names.h \
	decode/code/image_options.h \
	decode/code/image_search.h \
	decode/code/image_vdso.c \
	decode/code/image_writer.c decode/code/image_writer.h \
	decode/code/instruction.c decode/code/instruction.h \
	decode/code/late_library.h \
	decode/code/perf_archive.c decode/code/perf_archive.h \
	decode/code/space.c decode/code/space.h \
	decode/code/symbol_list.c decode/code/symbol_list.h \
	decode/names/binary.c decode/names/binary.h \
	decode/names/demangle.c decode/names/demangle.h \
	decode/names/disassembler.c decode/names/disassembler.h \
	decode/names/dwarf_cursor.h \
	decode/names/dwarf_file.c decode/names/dwarf_file.h \
	decode/names/eh_frame.c decode/names/eh_frame.h \
	decode/names/extent.h \
	decode/names/function.c decode/names/function.h \
	decode/names/line_header.c decode/names/line_header.h \
	decode/names/location.c decode/names/location.h \
	decode/names/plt.c decode/names/plt.h \
	decode/names/scopes.c decode/names/scopes.h \
	decode/names/source.c decode/names/source.h \
	decode/names/source_check.c \
	decode/names/spans.c decode/names/spans.h \
	decode/names/symbol_table.c decode/names/symbol_table.h \
	decode/names/symbols.c decode/names/symbols.h \
	decode/names/units.c decode/names/units.h \
	decode/trace/clock.c decode/trace/clock.h \
	decode/trace/events.c decode/trace/events.def decode/trace/events.h \
	decode/trace/recording.c decode/trace/recording.h \
	decode/trace/schedule.c decode/trace/schedule.h \
	decode/trace/segment.c decode/trace/segment.h \
	decode/trace/stream.c decode/trace/stream.h \
	decode/trace/tasks.c decode/trace/tasks.h \
	decode/load/input.c decode/load/input.h \
	decode/load/lldb_bundle.c decode/load/lldb_bundle.h \
	decode/load/loose.c decode/load/loose.h \
	decode/load/open.c decode/load/open.h \
	decode/load/perf_build_ids.c \
	decode/load/perf_code.c decode/load/perf_code.h \
	decode/load/perf_copy.c decode/load/perf_copy.h \
	decode/load/perf_inflate.c decode/load/perf_inflate.h \
	decode/load/perf_jit.c \
	decode/load/perf_kernel.c \
	decode/load/perf_load.c decode/load/perf_load.h \
	decode/load/perf_loader.h \
	decode/load/perf_own.c \
	decode/load/perf_sideband.c \
	decode/load/perf_snapshot.c \
	decode/load/perf_switch.c \
	decode/load/perf_trace.c \
	decode/load/spool.c decode/load/spool.h \
	decode/flow/block.c decode/flow/block.h \
	decode/flow/block_table.c decode/flow/block_table.h \
	decode/flow/coverage.c decode/flow/coverage.h \
	decode/flow/decoder.c decode/flow/decoder.h \
	decode/flow/flow.c decode/flow/flow.h \
	decode/flow/flow_error.c \
	decode/flow/flow_event.c \
	decode/flow/flow_ipt.c decode/flow/flow_ipt.h \
	decode/flow/flow_log.c decode/flow/flow_log.h \
	decode/flow/flow_run.c \
	decode/flow/graph.c decode/flow/graph.h \
	decode/flow/recovery.c decode/flow/recovery.h \
	decode/flow/remark.c decode/flow/remark.h \
	decode/flow/serial.c decode/flow/serial.h \
	decode/flow/site.c decode/flow/site.h \
	decode/flow/skim.c decode/flow/skim.h \
	decode/flow/skim_quick.c \
	decode/flow/skim_state.h \
	decode/flow/transfer.h \
	decode/calls/call_flags.c decode/calls/call_flags.def decode/calls/call_flags.h \
	decode/calls/call_stack.c decode/calls/call_stack.h \
	decode/calls/call_summary.c decode/calls/call_summary.h \
	decode/calls/stack_fibers.c decode/calls/stack_fibers.h \
	decode/calls/stack_judge.c decode/calls/stack_judge.h \
	decode/calls/stack_paths.c decode/calls/stack_paths.h \
	decode/calls/stack_plan.c decode/calls/stack_plan.h \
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
	analysis/activity.c analysis/activity.h \
	analysis/axis.c analysis/axis.h \
	analysis/call_series.c analysis/call_series.h \
	analysis/call_walk.c analysis/call_walk.h \
	analysis/catalogue.c analysis/catalogue.h \
	analysis/claims.c analysis/claims.h \
	analysis/entry.c analysis/entry.h \
	analysis/line_counts.c analysis/line_counts.h \
	analysis/line_search.c analysis/line_search.h \
	analysis/outline.c analysis/outline.h \
	analysis/overview.c analysis/overview.h \
	analysis/pack.c analysis/pack.h \
	analysis/position.c analysis/position.h \
	analysis/ranking.c analysis/ranking.h \
	analysis/results.c analysis/results.h \
	analysis/search.c analysis/search.h \
	analysis/silhouette.c analysis/silhouette.h \
	analysis/source_shelf.c analysis/source_shelf.h \
	analysis/source_text.c analysis/source_text.h \
	analysis/stepping.c analysis/stepping.h \
	analysis/verify.c analysis/verify.h

libui_a_SOURCES = \
	ui/action.c ui/action.h \
	ui/actions.def \
	ui/bars.c ui/bars.h \
	ui/call_facts.c ui/call_facts.h \
	ui/call_keys.c ui/call_keys.h \
	ui/call_rows.c ui/call_rows.h \
	ui/canvas.c ui/canvas.h \
	ui/commands.c \
	ui/edit.c ui/edit.h \
	ui/editor.c ui/editor.h \
	ui/explore.c ui/explore.h \
	ui/facts.c ui/facts.h \
	ui/find.c \
	ui/flame.h \
	ui/flame_bars.c \
	ui/flame_detail.c \
	ui/flame_lanes.c \
	ui/funcs.h \
	ui/grid.c ui/grid.h \
	ui/growth.c ui/growth.h \
	ui/history.c ui/history.h \
	ui/jump.c ui/jump.h \
	ui/key.c ui/key.h \
	ui/label.c ui/label.h \
	ui/listing.c ui/listing.h \
	ui/listing_draw.c ui/listing_draw.h \
	ui/meter.c ui/meter.h \
	ui/minimap.c ui/minimap.h \
	ui/mouse.c ui/mouse.h \
	ui/numbered.c ui/numbered.h \
	ui/pager.c ui/pager.h \
	ui/pane.c ui/pane.h \
	ui/ranks.c ui/ranks.h \
	ui/ranks_draw.c ui/ranks_draw.h \
	ui/ranks_side.c ui/ranks_side.h \
	ui/rescue.c ui/rescue.h \
	ui/role.h \
	ui/roles.def \
	ui/ruler.c ui/ruler.h \
	ui/scroller.c ui/scroller.h \
	ui/selection.c ui/selection.h \
	ui/source_page.c ui/source_page.h \
	ui/sql_start.c ui/sql_start.h \
	ui/stack_pane.c ui/stack_pane.h \
	ui/step_keys.c ui/step_keys.h \
	ui/terminal.c ui/terminal.h \
	ui/theme.c ui/theme.h \
	ui/timeline.c ui/timeline.h \
	ui/ui.c ui/ui.h \
	ui/view.h \
	ui/view_calls.c \
	ui/view_events.c \
	ui/view_flame.c \
	ui/view_funcs.c \
	ui/view_help.c \
	ui/view_insns.c \
	ui/view_neighbours.c \
	ui/view_series.c \
	ui/view_source.c \
	ui/view_sql.c \
	ui/view_threads.c \
	ui/view_warnings.c \
	ui/views.def

ptscope_SOURCES = \
	src/call_listing.c src/call_listing.h \
	src/cell.c src/cell.h \
	src/cmd_demo.c \
	src/cmd_dump.c \
	src/cmd_index.c \
	src/cmd_info.c \
	src/cmd_pack.c \
	src/cmd_record.c \
	src/cmd_sql.c \
	src/cmd_verify.c \
	src/cmd_view.c src/cmd_view.h \
	src/command.c src/command.h \
	src/commands.def \
	src/facts.c src/facts.h \
	src/field_choice.c src/field_choice.h \
	src/json.c src/json.h \
	src/listing.c src/listing.h \
	src/main.c \
	src/raw_trace.c src/raw_trace.h \
	src/report.c src/report.h \
	src/session.c src/session.h \
	src/table.c src/table.h

# The themes are compiled in, so that the program needs no file beside it.
THEMES = themes/default.ini
EXTRA_DIST += $(THEMES)
BUILT_SOURCES = ui/themes.inc
CLEANFILES = ui/themes.inc

ui/theme.$(OBJEXT): ui/themes.inc
ui/themes.inc: $(THEMES)
	$(AM_V_GEN)$(MKDIR_P) ui && for theme in $(THEMES); do \
		echo "{ \"$$(basename $$theme .ini)\"," && \
		sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/$$theme && \
		echo '},' || exit 1; \
	done >$@.tmp && mv $@.tmp $@

## The recorder, and the programs that it installs

ptscope_SOURCES += \
	src/record/child.c src/record/child.h \
	src/record/emulate.h \
	src/record/helper.c src/record/helper.h \
	src/record/output.c src/record/output.h \
	src/record/record.c src/record/record.h

AM_CPPFLAGS += -DHELPER_FOLDER='"$(pkglibexecdir)"' $(EMULATOR_CPPFLAGS)

pkglibexec_PROGRAMS = libexec/kvd

# The example is there to be traced: it keeps its names and takes no sanitizer.
libexec_kvd_SOURCES = examples/kvd.c
libexec_kvd_CFLAGS = -std=gnu11 -pthread $(WARNINGS)
libexec_kvd_LDFLAGS = -pthread
$(libexec_kvd_OBJECTS): override CFLAGS += -O1 -g -fno-inline

if HAVE_EMULATOR
ptscope_SOURCES += \
	src/record/advice.c src/record/advice.h \
	src/record/collector.c src/record/collector.h \
	src/record/emulate.c \
	src/record/kernel.c src/record/kernel.h \
	src/record/obstacle.c src/record/obstacle.h \
	src/record/protocol.h \
	src/record/sink.c src/record/sink.h \
	src/record/tracee.c src/record/tracee.h \
	src/record/tsc.c src/record/tsc.h

pkglibexec_PROGRAMS += libexec/ptscope-emulator
libexec_ptscope_emulator_SOURCES = \
	src/record/kernel.c \
	src/record/obstacle.c \
	src/record/tool/branch.c src/record/tool/branch.h \
	src/record/tool/channel.c src/record/tool/channel.h \
	src/record/tool/code.c src/record/tool/code.h \
	src/record/tool/cycles.c src/record/tool/cycles.h \
	src/record/tool/exec.c src/record/tool/exec.h \
	src/record/tool/instrument.c src/record/tool/instrument.h \
	src/record/tool/job_control.c src/record/tool/job_control.h \
	src/record/tool/main.c \
	src/record/tool/registers.c src/record/tool/registers.h \
	src/record/tool/rlimits.c src/record/tool/rlimits.h \
	src/record/tool/startup.c src/record/tool/startup.h \
	src/record/tool/stream.c src/record/tool/stream.h \
	src/record/tool/syscalls.c src/record/tool/syscalls.h \
	src/record/tool/threads.c src/record/tool/threads.h \
	src/record/tool/valgrind.h

# It has no C library, so it cannot take the user's flags: most hardening and coverage need one.
libexec_ptscope_emulator_CFLAGS = -std=gnu11 $(WARNINGS) -fno-builtin -fno-strict-aliasing
libexec_ptscope_emulator_LINK = \
	$(CC) -static -nodefaultlibs -nostartfiles -u _start $(EMULATOR_LDFLAGS) -o $@
libexec_ptscope_emulator_LDADD = $(VALGRIND_LIBS)
$(libexec_ptscope_emulator_OBJECTS): override CFLAGS = -O2 -g -fno-pie -fno-stack-protector
$(libexec_ptscope_emulator_OBJECTS): override CPPFLAGS = -U_FORTIFY_SOURCE
endif

## Benchmarks

# bench/run builds these when it needs them.
BENCH_TOOLS = bench/baseline bench/crowd bench/unpack
check_PROGRAMS = $(BENCH_TOOLS)
bench_baseline_LDADD = libcore.a $(CORE_LIBS)
bench_crowd_LDADD = libcore.a $(CORE_LIBS)
bench_unpack_LDADD = libcore.a $(CORE_LIBS)

bench-programs: all $(BENCH_TOOLS)
.PHONY: bench-programs

EXTRA_DIST += \
	bench/run bench/program.h bench/browsing.py bench/figures.py bench/growth.py \
	bench/indexing.py bench/inputs.py bench/main.py bench/memory.py bench/recorder.py \
	bench/rivals.py bench/terminal.py bench/timing.py bench/workloads.py

## Tests

# Unit tests are cmocka programs: tests/NAME.c is the source of each, and it links with these.
LDADD = libtest.a libui.a libcore.a $(CMOCKA_LIBS) $(UI_LIBS) $(CORE_LIBS)
UNIT_TESTS = \
	tests/base_test \
	tests/flow_test \
	tests/images_names_test \
	tests/names_unit_test \
	tests/position_test \
	tests/property_test \
	tests/ranking_test \
	tests/record_writer_test \
	tests/search_test \
	tests/sql_test \
	tests/stacks_test \
	tests/threads_test \
	tests/time_test \
	tests/ui_calls_test \
	tests/ui_events_test \
	tests/ui_flame_test \
	tests/ui_funcs_test \
	tests/ui_growth_test \
	tests/ui_insns_test \
	tests/ui_parts_test \
	tests/ui_random_test \
	tests/ui_source_test \
	tests/ui_sql_test \
	tests/ui_steps_test \
	tests/ui_tables_random_test \
	tests/ui_threads_test \
	tests/verify_test

# The others are Python scripts that drive the built program.
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = python3
AM_TESTS_ENVIRONMENT = unset DEBUGINFOD_URLS; \
	export PTSCOPE_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1;
SCRIPT_TESTS = \
	tests/bundle_test.py \
	tests/commands_test.py \
	tests/explorer_test.py \
	tests/images_generated_test.py \
	tests/images_test.py \
	tests/index_file_test.py \
	tests/inputs_test.py \
	tests/layers_test.py \
	tests/names_source_test.py \
	tests/names_test.py \
	tests/pack_test.py \
	tests/record_command_test.py \
	tests/record_trace_test.py \
	tests/stacks_test.py

EXTRA_DIST += \
	$(SCRIPT_TESTS) tests/harness.py tests/images_support.py tests/names_support.py \
	tests/perf_data.py tests/record_support.py tests/programs tests/screens

if HAVE_CMOCKA
TESTS = $(SCRIPT_TESTS) $(UNIT_TESTS)
check_PROGRAMS += $(UNIT_TESTS) tests/names_probe tests/synthesize tests/ui_sample

check_LIBRARIES = libtest.a
libtest_a_SOURCES = \
	tests/inspect.c tests/inspect.h \
	tests/random_recording.c tests/random_recording.h \
	tests/recorded.c tests/recorded.h \
	tests/rig.c tests/rig.h \
	tests/synth.c tests/synth.h tests/synth_cpu.c tests/synth_private.h tests/synth_script.c \
	tests/unit.h
AM_CPPFLAGS += -DBUILD_FOLDER='"$(abs_builddir)"' -DTOY_PROGRAM='"$(abs_builddir)/tests/toy"' \
	-DSCREENS_FOLDER='"$(abs_srcdir)/tests/screens"'

# The code that synthesised traces run.
EXTRA_libtest_a_DEPENDENCIES = tests/lined tests/toy
CLEANFILES += tests/lined tests/toy
tests/toy: tests/programs/toy.S
	$(AM_V_CCLD)$(CC) -nostdlib -static -no-pie -Wl,-e,main,-Ttext=0x401000 -o $@ $<
tests/lined: tests/programs/lined.S
	$(AM_V_CCLD)$(CC) -nostdlib -static -no-pie -Wa,--debug-prefix-map,"$$(pwd)"=. \
		-Wl,-e,sum,-Ttext=0x901000 -o $@ $<
else
check-local:
	@echo 'The tests need cmocka: install it, and run configure again.' >&2; exit 1
endif

# For scripts/lint.
print-cflags:
	@printf '%s\n' $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=gnu11 $(WARNINGS)
.PHONY: print-cflags
