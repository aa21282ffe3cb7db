/* decode/code/image_writer.h: put copies of ELF files into a recording.
 *
 * A file is copied to memory at once and compressed by a thread of the writer's own. Call these
 * functions from one thread.
 */
#ifndef DECODE_CODE_IMAGE_WRITER_H
#define DECODE_CODE_IMAGE_WRITER_H

#include "decode/format/perf_writer.h"

/* A file with more debug information than this is stored without any. */
enum { IMAGE_MOST_DEBUG_BYTES = 64 << 20 };

struct image_writer;

/* Borrows `out`. */
MUST_CHECK struct error *image_writer_create(struct perf_writer *out, struct image_writer **writer);

/* Writes what is left first. Accepts NULL. */
void image_writer_destroy(struct image_writer *writer);
DEFINE_CLEANUP(struct image_writer *, image_writer_destroy)

/* Store the file `fd`, unless it is there already with this path and these contents, and set *id
 * to what its mapping records must carry. The file may change as soon as this returns. It waits
 * while too many copies are in memory. The error's errnum is ENOEXEC if the file is not ELF, and
 * EFBIG if there are more than `most_bytes` to store, before compression. */
MUST_CHECK struct error *image_writer_add(struct image_writer *writer, int fd, const char *path,
					  uint64_t most_bytes, struct perf_file_id *id);

/* About the most that the files added so far can still add to the recording. */
uint64_t image_writer_backlog(struct image_writer *writer);

/* Wait until the backlog is 0. */
void image_writer_wait(struct image_writer *writer);

#endif
