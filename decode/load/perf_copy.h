/* decode/load/perf_copy.h: write a perf.data file from the records of another.
 *
 * The copy is an ordinary file with the same events and features, even if the source was piped.
 */
#ifndef DECODE_LOAD_PERF_COPY_H
#define DECODE_LOAD_PERF_COPY_H

#include "decode/code/image.h"
#include "decode/format/perf_file.h"
#include "decode/format/perf_writer.h"

struct perf_copy {
	struct perf_file source; /* a feature that is emptied here is left out */
	int fd;
	const char *name;
	struct perf_writer *writer;	  /* for records that the source does not have */
	ARRAY(struct perf_section) parts; /* where the copy's AUXTRACE records are */
	bool is_unfinished, is_cut_short;
};

/* Borrows `source`, the empty file `fd`, and `name`, which is for messages. Call deinit even if
 * it fails. */
MUST_CHECK struct error *perf_copy_init(struct perf_copy *copy, struct bytes source, int fd,
					const char *name);
void perf_copy_deinit(struct perf_copy *copy);

/* Take the next of the source's records that is not about the file itself. False at their end. */
bool perf_copy_next(struct perf_copy *copy, struct perf_record *out);

void perf_copy_add(struct perf_copy *copy, const struct perf_record *record);

/* Write the events, the features and the header. A copy is cut short if its source was. */
MUST_CHECK struct error *perf_copy_finish(struct perf_copy *copy);

#endif
