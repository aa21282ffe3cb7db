/* decode/code/candidates.h: the places where a file may be.
 *
 * A search opens them in turn, and a fingerprint takes the status of the same list, so the two
 * cannot disagree about where a file might turn up.
 */
#ifndef DECODE_CODE_CANDIDATES_H
#define DECODE_CODE_CANDIDATES_H

#include "decode/code/debuginfod.h"
#include "decode/code/image.h"

enum candidate_kind {
	CANDIDATE_NAMED,   /* by the user or a bundle, or beside the recording */
	CANDIDATE_CACHED,  /* filed under its build id */
	CANDIDATE_ARCHIVE, /* a member of perf's archive */
	CANDIDATE_SYSROOT, /* the path starts at the sysroot, and so do absolute links */
	CANDIDATE_LOCAL,   /* the recorded path, on this machine */
	CANDIDATE_SERVER,
};

struct candidate {
	enum candidate_kind kind;
	char *path; /* NULL for a server; a member's name for the archive */
	enum served_file served;
};

/* Set `images` and, if there is one, `id`. */
struct candidates {
	struct images *images;
	struct build_id id;
	ARRAY(struct candidate) all;
};

void candidates_deinit(struct candidates *list);

/* A path under the sysroot is left out if there is no sysroot. */
PRINTF(3, 4)
void candidates_add(struct candidates *list, enum candidate_kind kind, const char *format, ...);

/* The recorded path: under the sysroot, and on this machine if the file there can be checked. */
void candidates_add_path(struct candidates *list, const char *path);

/* `under` in each debug folder. */
void candidates_add_debug_dirs(struct candidates *list, const char *under);

/* The next four add nothing without a build id. */

/* The file called `name` that perf's caches and archive keep for the id. */
void candidates_add_cached(struct candidates *list, const char *name);

/* .build-id/xx/REST, followed by `suffix`, in each debug folder. */
void candidates_add_by_id(struct candidates *list, const char *suffix);

/* The file called `name` in each copy that `perf buildid-cache --kcore` made. */
void candidates_add_cached_kcore(struct candidates *list, const char *name);
void candidates_add_server(struct candidates *list, enum served_file served);

/* Returns why the file will not do, or NULL. It may narrow the bytes and add a doubt. */
typedef struct error *(*candidate_check)(const struct candidate *candidate,
					 struct image_source *source, void *context);

/* Take the first that passes `check`. The error is the most telling one: a refusal rather than an
 * absence, whose errnum is ENOENT. Only regular files are opened. */
MUST_CHECK struct error *candidates_search(const struct candidates *list, candidate_check check,
					   void *context, struct image_source *out);

/* For a check to return when the file is of no use, and not worth a mention. */
struct error *candidate_absent(void);

/* Changes when any of them appears, goes or is written. */
uint64_t candidates_stamp(const struct candidates *list);

void image_source_deinit(struct image_source *source);

#endif
