/* src/raw_trace.h: bare PT packets, described on the command line as they are to ptxed. */
#ifndef SRC_RAW_TRACE_H
#define SRC_RAW_TRACE_H

#include "src/command.h"

/* clang-format off */
#define RAW_TRACE_OPTIONS \
	{ "elf", 0, "FILE[:BASE]", "Raw PT: an ELF file, with its lowest segment at BASE" }, \
	{ "raw", 0, "FILE:ADDRESS", "Raw PT: bare code; FILE:FROM[-TO]:ADDRESS takes a part" }, \
	{ "cpu", 0, "F/M[/S]", "Raw PT: the CPU's family, model and stepping, for errata" }, \
	{ "filter", 0, "FIRST-LAST", "Raw PT: an address range that tracing was limited to" }, \
	{ "mtc-freq", 0, "N", "Raw PT: the MTC period, as in IA32_RTIT_CTL" }, \
	{ "nom-freq", 0, "N", "Raw PT: the highest non-turbo ratio, for CYC" }, \
	{ "cpuid-0x15.eax", 0, "N", "Raw PT: the TSC runs at EBX/EAX times the crystal" }, \
	{ "cpuid-0x15.ebx", 0, "N", "Raw PT: see above" }, \
	{ "tsc-hz", 0, "N", "Raw PT: the TSC's rate, to show it as time" }
/* clang-format on */

/* Whether any of those options was given. */
bool raw_trace_is_described(const struct invocation *call);

/* Make a recording in the cache from the packets at `path`. The caller frees *out, its path. */
MUST_CHECK struct error *raw_trace_convert(const struct invocation *call, const char *path,
					   char **out);

#endif
