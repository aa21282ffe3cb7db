/* decode/code/image.h: the files that code came from. Each is looked for when it is first needed.
 *
 * doc/code.md says where, and what is checked.
 */
#ifndef DECODE_CODE_IMAGE_H
#define DECODE_CODE_IMAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "decode/code/image_options.h"
#include "decode/format/build_id.h"
#include "decode/format/perf_format.h"

#define MAX_IMAGE_SIZE (16ull << 30)

/* A name that comes from kallsyms, a perf map or a jitdump, and not from ELF. */
struct listed_symbol {
	uint64_t offset, size; /* in the image; a size of 0 lasts until the next one */
	const char *name;
};

/* An array, with one field more. */
struct listed_symbols {
	ARRAY(struct listed_symbol);
	char *strings; /* holds the names, unless they lie in a mapped file */
};

enum image_kind {
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_JITDUMP,
	IMAGE_ANONYMOUS, /* memory that no file backs; its offsets are addresses */
	IMAGE_GENERATED, /* a name for bytes that the recording carries as patches */

	/* Parts of the kernel. Taken from kcore, their bytes are memory from `address`, not ELF. */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_KERNEL_SYMBOL, /* a BPF program or a trampoline, whose name is its path */
};

/* What a search found. A zeroed one is nothing. */
struct image_source {
	struct mapped_file file; /* empty if something else holds the bytes */
	struct bytes bytes;
	char *origin; /* for people; NULL if it is the recording */
	char *doubt;  /* why these may not be the bytes that ran */
};

struct image {
	struct images *owner;
	uint32_t number; /* its place in the owner */
	enum image_kind kind;
	char *path; /* on the machine that recorded */
	struct perf_file_id file;
	bool has_inode;		  /* `file` holds one */
	struct build_id build_id; /* that the recording states; a loader may set it */
	char *named_file;	  /* see image_set_file */
	int32_t pid;		  /* whose anonymous memory it is, or 0 */

	/* Where a part of the kernel lay, and the offset that stands for `address`. */
	uint64_t address, size, first_offset;

	/* Where the recording carries it: zstd frames, in parts. */
	ARRAY(struct bytes) packed;
	uint64_t unpacked_size;

	atomic_bool may_unpack_later; /* the machine failed, so no index that lacks it may last */
	atomic_bool loaded;	      /* decoding has asked for it */
	atomic_bool was_missing;      /* from the index in use, so no server is asked again */
	_Atomic uint64_t perf_map_stamp;

	/* Each of the three is sought once, under the lock. */
	pthread_mutex_t lock;
	atomic_bool sought_code, sought_debug, sought_names;
	struct image_source code;
	struct image_source debug;
	struct listed_symbols listed;
	char *problem; /* why there is no code */
	/* decode/names/ keeps what it has read here, and says how to free it. */
	struct symbols *_Atomic symbols;
	void (*destroy_symbols)(struct symbols *symbols);
};

/* What a perf.data file says of the machine that wrote it. The strings are owned, or NULL. */
struct image_origin {
	char *other_host; /* its name, if it is not this machine */
	char *release;	  /* of its kernel */
	struct timespec written;
	bool was_piped;		      /* so `written` is only when it was read */
	char *kcore_folder, *archive; /* where they would be, beside the recording */

	/* The kernel, which begins at the symbol called `reference`. */
	const struct image *kernel;
	char *reference;
};

/* A zeroed one is empty. Add to it from one thread; after that, any thread may read. */
struct images {
	ARRAY(struct image *) all;
	struct map by_identity;
	struct image_options options;
	uint64_t recording_fingerprint; /* names its unpacked images in the cache */
	struct image_origin origin;
	struct perf_archive *_Atomic archive;
};

/* The image with this path and identity, which is added if it is new. `file` may be NULL. */
struct image *images_get(struct images *images, const char *path, const struct perf_file_id *file);

/* The same, but NULL if there is none. */
struct image *images_find(const struct images *images, const char *path,
			  const struct perf_file_id *file);
void images_deinit(struct images *images);

/* The file's name, without its folder. */
const char *image_name(const struct image *image);

/* The whole file, or nothing if it cannot be had; `problem` then says why. */
struct bytes image_bytes(struct image *image);

/* The separate debug file, checked by build id or CRC. Nothing if there is none, or if the image
 * has DWARF of its own. */
struct bytes image_debug_bytes(struct image *image);

/* What the recording carries for this image under `prefix` and its path, unchecked; or NULL. */
struct image *image_companion(const struct image *image, const char *prefix);

/* In order of offset. An image may have these and no bytes, or bytes that are not ELF. */
const struct listed_symbol *image_listed_symbols(struct image *image, size_t *count);

/* What leads to an image's debug file. Kept in the index, it spares reading the image. */
struct debug_key {
	struct build_id build_id; /* the file's own, if the recording states none */
	const char *link;	  /* from .gnu_debuglink, or NULL; borrowed */
};

struct debug_key image_debug_key(struct image *image);

/* A number that changes when any of the three above would give something else. It reads no
 * contents and asks no server. */
uint64_t image_fingerprint(struct image *image, const struct debug_key *key);

/* The rest is for loaders. */

/* The user or a bundle says that the contents are in the file at `path`. It needs no other proof,
 * but is still refused if its build id is not the image's. */
void image_set_file(struct image *image, const char *path);

/* As image_bytes, without counting the image among those that the trace needs. */
struct bytes image_peek(struct image *image);

/* Settle, without a search, that the image has no bytes. */
void image_refuse(struct image *image, const char *problem);

#endif
