# Find what the emulate back end needs.
AC_DEFUN([PTSCOPE_EMULATOR], [])
