#include "decode/code/image.h"

#include <inttypes.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/cache.h"
#include "base/number.h"
#include "decode/code/image_search.h"
#include "decode/code/perf_archive.h"
#include "decode/code/symbol_list.h"

/* The key under which the image is, or would be. */
static uint64_t key_of(const struct images *images, const char *path, const struct perf_file_id *id)
{
	uint64_t key = XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(id, sizeof(*id)));
	for (struct image *known; (known = (struct image *)map_get(&images->by_identity, key));
	     key++)
		if (!strcmp(known->path, path) && !memcmp(&known->file, id, sizeof(*id)))
			break;
	return key;
}

struct image *images_find(const struct images *images, const char *path,
			  const struct perf_file_id *file)
{
	return (struct image *)map_get(&images->by_identity,
				       key_of(images, path, file ?: &(struct perf_file_id){ 0 }));
}

struct image *images_get(struct images *images, const char *path, const struct perf_file_id *file)
{
	struct image *image = images_find(images, path, file);
	if (image)
		return image;

	image = xmalloc(sizeof(*image));
	*image = (struct image){
		.owner = images,
		.number = images->all.count,
		.kind = strcmp(path, "[generated]") ? IMAGE_FILE : IMAGE_GENERATED,
		.path = xstrdup(path),
		.file = file ? *file : (struct perf_file_id){ 0 },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	array_add(&images->all, image);
	map_put(&images->by_identity, key_of(images, path, &image->file), (uintptr_t)image);
	return image;
}

static void image_destroy(struct image *image)
{
	if (image->symbols)
		image->destroy_symbols(image->symbols);
	symbol_list_deinit(&image->listed);
	image_source_deinit(&image->code);
	image_source_deinit(&image->debug);
	array_deinit(&image->packed);
	free(image->named_file);
	free(image->problem);
	free(image->path);
	free(image);
}

void images_deinit(struct images *images)
{
	array_each(image, &images->all)
		image_destroy(*image);
	array_deinit(&images->all);
	map_deinit(&images->by_identity);
	perf_archive_destroy(images->archive);
	free(images->origin.other_host);
	free(images->origin.release);
	free(images->origin.kcore_folder);
	free(images->origin.archive);
	free(images->origin.reference);
}

struct image *image_companion(const struct image *image, const char *prefix)
{
	CLEANUP(free) char *path = xasprintf("%s%s", prefix, image->path);
	struct image *carried = images_find(image->owner, path, &image->file);
	return carried && carried->packed.count ? carried : NULL;
}

const char *image_name(const struct image *image)
{
	const char *slash = strrchr(image->path, '/');
	return slash && slash[1] ? slash + 1 : image->path;
}

DEFINE_CLEANUP(ZSTD_DCtx *, ZSTD_freeDCtx)

static struct error *unpack(int fd, void *context)
{
	const struct image *image = context;
	CLEANUP(ZSTD_freeDCtx) ZSTD_DCtx *zstd = must_allocate(ZSTD_createDCtx());
	CLEANUP(free) void *buffer = xmalloc(ZSTD_DStreamOutSize());
	uint64_t written = 0;
	size_t status = 0;
	array_each(part, &image->packed) {
		ZSTD_inBuffer in = { part->at, part->size, 0 };
		/* zstd holds back the last byte of a frame until all of its output is out. */
		while (in.pos < in.size) {
			ZSTD_outBuffer out = { buffer, ZSTD_DStreamOutSize(), 0 };
			status = ZSTD_decompressStream(zstd, &out, &in);
			written += out.pos;
			if (ZSTD_isError(status) || written > image->unpacked_size)
				return error_new(ERROR_FAILED,
						 "its copy in the recording is damaged");
			TRY(file_write(fd, buffer, out.pos, "the cache"));
		}
	}
	if (status || written < image->unpacked_size)
		return error_new(ERROR_FAILED, "its copy in the recording is cut short");
	return NULL;
}

static struct error *load_packed(struct image *image)
{
	if (image->unpacked_size > MAX_IMAGE_SIZE)
		return error_new(ERROR_FAILED, "it is larger than %s",
				 format_size(MAX_IMAGE_SIZE).text);
	/* Not named by content: one recording must not be able to plant code for another. */
	CLEANUP(free)
	char *name = xasprintf("%016" PRIx64 "-%" PRIu32, image->owner->recording_fingerprint,
			       image->number);
	TRY(cache_map(name, image->unpacked_size, unpack, image, &image->code.file));
	image->code.bytes = image->code.file.bytes;
	return NULL;
}

static void find_code(struct image *image)
{
	CLEANUP(error_destroy)
	struct error *err = image->packed.count ? load_packed(image) : image_find_code(image);
	image->may_unpack_later = err && err->errnum && image->packed.count;
	if (err)
		image->problem = TAKE(err->message);
}

static void seek_once(struct image *image, atomic_bool *sought, void (*find)(struct image *))
{
	if (*sought)
		return;
	pthread_mutex_lock(&image->lock);
	if (!*sought)
		find(image);
	*sought = true;
	pthread_mutex_unlock(&image->lock);
}

struct bytes image_peek(struct image *image)
{
	seek_once(image, &image->sought_code, find_code);
	return image->code.bytes;
}

struct bytes image_bytes(struct image *image)
{
	if (!image->loaded) {
		image_peek(image);
		image->loaded = true;
	}
	return image->code.bytes;
}

struct bytes image_debug_bytes(struct image *image)
{
	image_bytes(image);
	seek_once(image, &image->sought_debug, image_find_debug);
	return image->debug.bytes;
}

const struct listed_symbol *image_listed_symbols(struct image *image, size_t *count)
{
	image_bytes(image);
	seek_once(image, &image->sought_names, image_find_names);
	*count = image->listed.count;
	return image->listed.at;
}

void image_set_file(struct image *image, const char *path)
{
	free(image->named_file);
	image->named_file = xstrdup(path);
}

void image_refuse(struct image *image, const char *problem)
{
	if (!atomic_exchange(&image->sought_code, true))
		image->problem = xstrdup(problem);
}

uint64_t image_fingerprint(struct image *image, const struct debug_key *key)
{
	/* A jitdump is read with the recording, and counts towards that one's fingerprint. */
	bool is_elsewhere = !image->packed.count && image->kind != IMAGE_JITDUMP;
	uint64_t stamps[] = {
		is_elsewhere ? image_code_stamp(image) : image->may_unpack_later,
		is_elsewhere && image_is_of_kernel(image) ? image_kernel_stamp(image) : 0,
		image_debug_stamp(image, key),
		image_perf_map_stamp(image),
	};
	return XXH3_64bits(stamps, sizeof(stamps));
}
