/* decode/image.h: the files that code came from. Each is read when it is first needed. */
#ifndef DECODE_IMAGE_H
#define DECODE_IMAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "decode/build_id.h"
#include "decode/image_options.h"
#include "decode/perf_format.h"

#define MAX_IMAGE_SIZE (16ull << 30)

/* A name that comes from kallsyms, a perf map or a jitdump, and not from ELF. */
struct listed_symbol {
	uint64_t offset, size; /* in the image; a size of 0 lasts until the next one */
	const char *name;
};

struct image {
	struct images *owner;
	uint32_t number; /* its place in the owner */
	char *path;	 /* on the machine that recorded */
	struct perf_file_id file;
	struct build_id build_id; /* that the recording states; a loader may set it */
	char *named_file;	  /* see image_set_file */
	ARRAY(struct listed_symbol) listed;

	/* Where the recording carries it: zstd frames, in parts. */
	ARRAY(struct bytes) packed;
	uint64_t unpacked_size;

	/* Set once, under the lock. */
	pthread_mutex_t lock;
	atomic_bool loaded;
	struct mapped_file contents;
	char *problem; /* why there are no contents */
	struct symbols *_Atomic symbols;
};

/* A zeroed one is empty. Add to it from one thread; after that, any thread may read. */
struct images {
	ARRAY(struct image *) all;
	struct map by_identity;
	struct image_options options;
	uint64_t recording_fingerprint; /* names its unpacked images in the cache */
};

/* The image with this path and identity, which is added if it is new. `file` may be NULL. */
struct image *images_get(struct images *images, const char *path, const struct perf_file_id *file);
void images_deinit(struct images *images);

/* The file's name, without its folder. */
const char *image_name(const struct image *image);

/* The whole file, or nothing if it cannot be had; `problem` then says why. */
struct bytes image_bytes(struct image *image);

/* The separate debug file, checked by build id or CRC; nothing if there is none. */
struct bytes image_debug_bytes(struct image *image);

/* In order of offset. An image may have these and no bytes, or bytes that are not ELF. */
const struct listed_symbol *image_listed_symbols(struct image *image, size_t *count);

/* For loaders: the user or a bundle says that the contents are in the file at `path`. It needs no
 * other proof, but is still refused if it does not have the image's `build_id`. */
void image_set_file(struct image *image, const char *path);

/* A number that changes when image_bytes would give something else. It reads no contents. */
uint64_t image_fingerprint(const struct image *image);

#endif
