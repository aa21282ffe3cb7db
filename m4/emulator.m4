# PTSCOPE_EMULATOR: find what the emulate back end needs, or say why it is left out.

# Names that are in Valgrind's libraries but not in its headers; see src/record/tool/valgrind.h.
m4_define([VALGRIND_USED], [
	vgPlain_am_shared_mmap_file_float_valgrind vgPlain_cl_exec_fd vgPlain_client_auxv
	vgPlain_client_rlimit_data vgPlain_client_rlimit_stack vgPlain_clo_main_stacksize
	vgPlain_discard_translations vgPlain_fd_hard_limit vgPlain_fd_soft_limit
	vgPlain_log_output_sink vgPlain_mk_SysRes_Error vgPlain_mk_SysRes_Success
	vgPlain_safe_fd vgPlain_search_transtab])
m4_define([VALGRIND_WRAPPED], [
	vgModuleLocal_acquire_sched_lock vgModuleLocal_release_sched_lock vgPlain_debugLog
	vgPlain_di_notify_mmap vgPlain_do_syscall vgPlain_find_executable
	vgPlain_gdbserver_report_signal vgPlain_mkstemp vgPlain_nuke_all_threads_except
	vgPlain_pre_exec_check vgPlain_translate vgPlain_unlink])

# PTSCOPE_VALGRIND_SYMBOLS: set emulator_lack if one is missing. The linker can wrap a function
# only where one of the core's files calls another, so those must be both defined and undefined.
AC_DEFUN([PTSCOPE_VALGRIND_SYMBOLS], [
	AC_CHECK_TOOL([NM], [nm], [nm])
	AC_MSG_CHECKING([for Valgrind's private symbols])
	valgrind_core=`$PKG_CONFIG --variable=libdir valgrind`/valgrind/libcoregrind-amd64-linux.a
	$NM -P "$valgrind_core" >conftest.symbols 2>&AS_MESSAGE_LOG_FD
	valgrind_missing=
	for symbol in m4_normalize(VALGRIND_USED VALGRIND_WRAPPED); do
		grep "^$symbol [[BCDT]]" conftest.symbols >/dev/null ||
			valgrind_missing="$valgrind_missing $symbol"
	done
	for symbol in m4_normalize(VALGRIND_WRAPPED); do
		grep "^$symbol U" conftest.symbols >/dev/null ||
			valgrind_missing="$valgrind_missing $symbol"
		EMULATOR_LDFLAGS="$EMULATOR_LDFLAGS -Wl,--wrap=$symbol"
	done
	rm -f conftest.symbols
	AS_IF([test -z "$valgrind_missing"], [AC_MSG_RESULT([yes])], [
		AC_MSG_RESULT([no])
		emulator_lack="this Valgrind does not expose$valgrind_missing (3.19 does, without LTO)"])
])

AC_DEFUN([PTSCOPE_EMULATOR], [
	AC_ARG_WITH([valgrind],
		    [AS_HELP_STRING([--without-valgrind], [leave out the emulate back end])])
	emulator_lack=
	AS_IF([test "$with_valgrind" = no],
	      [emulator_lack="--without-valgrind was given"],
	      [PKG_CHECK_MODULES([VALGRIND], [valgrind >= 3.19], [],
				 [emulator_lack="Valgrind 3.19 or later is not installed"])])
	AS_IF([test -n "$emulator_lack"], [],
	      [test "`$PKG_CONFIG --variable=platform valgrind`" != amd64-linux],
	      [emulator_lack="it needs x86-64 Linux"],
	      [PTSCOPE_VALGRIND_SYMBOLS])

	AS_IF([test -z "$emulator_lack"], [
		valgrind_address=`$PKG_CONFIG --variable=valt_load_address valgrind`
		EMULATOR_CPPFLAGS="-isystem `$PKG_CONFIG --variable=includedir valgrind`"
		EMULATOR_LDFLAGS="$EMULATOR_LDFLAGS -Wl,-Ttext-segment=$valgrind_address"
		AC_DEFINE([HAVE_EMULATOR], [1], [Define if the emulate back end is built.])
		AC_DEFINE_UNQUOTED([VALGRIND_LOAD_ADDRESS], [$valgrind_address],
				   [Where a Valgrind tool lies in memory.])
	], [test "$with_valgrind" = yes], [
		AC_MSG_ERROR([cannot build the emulate back end: $emulator_lack])
	])
	AC_SUBST([EMULATOR_CPPFLAGS])
	AC_SUBST([EMULATOR_LDFLAGS])
	AM_CONDITIONAL([HAVE_EMULATOR], [test -z "$emulator_lack"])
	AC_CONFIG_COMMANDS_POST([AS_IF([test -n "$emulator_lack"], [
		AC_MSG_NOTICE([the emulate back end is left out, since $emulator_lack.])
		AC_MSG_NOTICE([ptscope will open recordings, but 'record' and 'demo' will not work.])
	])])
])
