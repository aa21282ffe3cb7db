/* decode/image.h: the files that code came from. Each is read when it is first needed. */
#ifndef DECODE_IMAGE_H
#define DECODE_IMAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "decode/image_options.h"
#include "decode/perf_format.h"

enum { MAX_BUILD_ID_SIZE = 20 };

#define MAX_IMAGE_SIZE (16ull << 30)

/* A size of 0 means that there is none. */
struct build_id {
	uint8_t size;
	uint8_t bytes[MAX_BUILD_ID_SIZE];
};

struct image {
	struct images *owner;
	uint32_t number; /* its place in the owner */
	char *path;	 /* on the machine that recorded */
	struct perf_file_id file;
	struct build_id build_id;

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

/* A number that changes when image_bytes would give something else. It reads no contents. */
uint64_t image_fingerprint(const struct image *image);

#endif
