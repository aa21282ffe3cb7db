/* decode/code/image_options.h: where the user says that code may be found. */
#ifndef DECODE_CODE_IMAGE_OPTIONS_H
#define DECODE_CODE_IMAGE_OPTIONS_H

/* A zeroed one gives the defaults. The strings are borrowed while the recording is open. */
struct image_options {
	const char *sysroot;
	const char *archive;	/* from `perf archive`, or a folder laid out as perf's cache */
	const char *debug_dirs; /* separated by colons, and searched before /usr/lib/debug */
	const char *vmlinux;
};

#endif
