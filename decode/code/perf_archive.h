/* decode/code/perf_archive.h: the tar file that `perf archive` makes of perf's build-id cache. */
#ifndef DECODE_CODE_PERF_ARCHIVE_H
#define DECODE_CODE_PERF_ARCHIVE_H

#include "base/file.h"
#include "decode/format/build_id.h"

struct perf_archive;

/* Reads nothing yet. */
struct perf_archive *perf_archive_create(const char *path);
void perf_archive_destroy(struct perf_archive *archive);

/* The member for this id whose name is elf, vdso, debug or kallsyms; nothing if there is none. It
 * lasts as long as the archive. The first call unpacks the archive into one file of the cache, so
 * its paths and links never reach the disk. Any thread may call it. */
MUST_CHECK struct error *perf_archive_find(struct perf_archive *archive, const struct build_id *id,
					   const char *name, struct bytes *out);

#endif
