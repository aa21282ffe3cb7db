AC_INIT([ptscope], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Werror -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_PROG_RANLIB
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG

m4_define([REMEDY], [on Debian, scripts/install-deps installs what the build needs])

# PTSCOPE_PACKAGES(PREFIX, pkg-config modules)
AC_DEFUN([PTSCOPE_PACKAGES],
	 [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$$1_PKG_ERRORS; REMEDY])])])

# PTSCOPE_LIBRARY(name, function), for a library without a pkg-config file
AC_DEFUN([PTSCOPE_LIBRARY],
	 [AC_CHECK_LIB([$1], [$2], [CORE_LIBS="$CORE_LIBS -l$1"],
		       [AC_MSG_ERROR([lib$1 is missing; REMEDY])])])

PTSCOPE_PACKAGES([CORE], [sqlite3 >= 3.37 capstone >= 4 libelf libdw liblzma libzstd libxxhash
			  libseccomp libtraceevent jansson])
PTSCOPE_LIBRARY([ipt], [pt_insn_alloc_decoder])
PTSCOPE_LIBRARY([iberty], [cplus_demangle])
PTSCOPE_LIBRARY([z], [crc32_z])
# These two are loaded only when they are needed, so the build takes just their headers.
AC_CHECK_HEADERS([archive.h elfutils/debuginfod.h], [],
		 [AC_MSG_ERROR([the headers of libarchive or libdebuginfod are missing; REMEDY])])
AC_SEARCH_LIBS([dlopen], [dl])
PTSCOPE_PACKAGES([UI], [ncursesw inih])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

PTSCOPE_EMULATOR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes"
WARNINGS="$WARNINGS -Wmissing-prototypes -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# Apart from CFLAGS, because the emulator and the programs that tests trace cannot take them.
AC_ARG_ENABLE([sanitizers],
	      [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST])])
AS_CASE([$enable_sanitizers],
	[''|no], [],
	[yes], [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all"],
	[SANITIZERS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_cmocka" = no],
      [AC_MSG_NOTICE([cmocka is missing, so 'make check' leaves out the unit tests])])
