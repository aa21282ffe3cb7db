/* analysis/pack.h: one file that decodes anywhere as a recording does here. */
#ifndef ANALYSIS_PACK_H
#define ANALYSIS_PACK_H

#include "base/array.h"
#include "storage/index.h"

/* A file that the trace ran. The strings last as long as the index. */
struct packed_file {
	const char *path;
	uint64_t size;
	const char *problem; /* why it was left out, or NULL */
};

/* Zero it, and set the first three fields. */
struct pack {
	int fd;		      /* of an empty file */
	const char *name;     /* of that file, for messages */
	bool keeps_arguments; /* they often hold secrets */
	ARRAY(struct packed_file) files;
};

/* Write a perf.data file with the recording's records and the code that it ran. */
MUST_CHECK struct error *pack_write(struct pack *pack, struct index *index);
void pack_deinit(struct pack *pack);

#endif
