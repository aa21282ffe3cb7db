#include "decode/image.h"

#include <inttypes.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/cache.h"
#include "base/number.h"
#include "decode/symbols.h"

struct image *images_get(struct images *images, const char *path, const struct perf_file_id *file)
{
	struct perf_file_id id = file ? *file : (struct perf_file_id){ 0 };
	uint64_t key = XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(&id, sizeof(id)));
	for (struct image *known; (known = (struct image *)map_get(&images->by_identity, key));
	     key++)
		if (!strcmp(known->path, path) && !memcmp(&known->file, &id, sizeof(id)))
			return known;

	struct image *image = xmalloc(sizeof(*image));
	*image = (struct image){
		.owner = images,
		.number = images->all.count,
		.path = xstrdup(path),
		.file = id,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	array_add(&images->all, image);
	map_put(&images->by_identity, key, (uintptr_t)image);
	return image;
}

void images_deinit(struct images *images)
{
	array_each(each, &images->all) {
		struct image *image = *each;
		symbols_destroy(image->symbols);
		mapped_file_deinit(&image->contents);
		array_deinit(&image->packed);
		array_deinit(&image->listed);
		free(image->named_file);
		free(image->problem);
		free(image->path);
		free(image);
	}
	array_deinit(&images->all);
	map_deinit(&images->by_identity);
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
	return cache_map(name, unpack, image, &image->contents);
}

static bool names_a_file(const char *path)
{
	return path[0] == '/' && path[1] != '/'; /* perf writes //anon */
}

static struct error *load(struct image *image)
{
	if (image->packed.count)
		return load_packed(image);
	if (image->named_file)
		return mapped_file_init(&image->contents, image->named_file);
	if (!names_a_file(image->path))
		return error_new(ERROR_FAILED, "the recording does not carry it");
	return mapped_file_init(&image->contents, image->path);
}

struct bytes image_bytes(struct image *image)
{
	if (!image->loaded) {
		pthread_mutex_lock(&image->lock);
		CLEANUP(error_destroy) struct error *err = image->loaded ? NULL : load(image);
		if (err)
			image->problem = TAKE(err->message);
		image->loaded = true;
		pthread_mutex_unlock(&image->lock);
	}
	return image->contents.bytes;
}

struct bytes image_debug_bytes(struct image *image)
{
	(void)image;
	return (struct bytes){ 0 };
}

const struct listed_symbol *image_listed_symbols(struct image *image, size_t *count)
{
	*count = image->listed.count;
	return image->listed.at;
}

void image_set_file(struct image *image, const char *path)
{
	free(image->named_file);
	image->named_file = xstrdup(path);
}

uint64_t image_fingerprint(const struct image *image)
{
	struct stat status;
	if (image->packed.count || stat(image->named_file ?: image->path, &status))
		return 0;
	return file_fingerprint(&status);
}
