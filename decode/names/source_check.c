/* decode/names/source_check.c: whether a source file is still what was compiled. */
#include "decode/code/image.h"
#include "decode/names/line_header.h"
#include "decode/names/symbols.h"
#include "decode/names/units.h"

/* libiberty has this, but does not install its header. */
void *md5_buffer(const char *bytes, size_t size, void *digest);

static bool try_to_map(struct mapped_file *file, const char *path)
{
	CLEANUP(error_destroy) struct error *err = mapped_file_init(file, path);
	return !err;
}

static const uint8_t *noted_md5(const struct named_file *named)
{
	CLEANUP(units_unlock)
	struct units *units = units_lock(symbols_of(named->file.image)->units);
	return line_header_md5(&units->file, named->unit->line_table, named->number);
}

static bool has_md5(struct bytes bytes, const uint8_t *md5)
{
	uint32_t digest[MD5_SIZE / sizeof(uint32_t)];
	md5_buffer((const char *)bytes.at ?: "", bytes.size, digest);
	return !memcmp(digest, md5, MD5_SIZE);
}

/* A copy, in a recording or a cache, does not show the binary's age. Only the original does. */
static bool find_build_time(struct image *image, struct timespec *out)
{
	struct bytes ran = image_bytes(image);
	DEINIT(mapped_file_deinit) struct mapped_file original = { 0 };
	if (!ran.size || !try_to_map(&original, image->path) || original.bytes.size != ran.size)
		return false;
	*out = original.status.st_mtim;
	return !memcmp(original.bytes.at, ran.at, ran.size);
}

static enum source_state judge_by_time(const struct source_file *file, struct timespec written,
				       int64_t recorded_wall_ns)
{
	enum { SECOND_NS = 1000000000 };
	struct timespec built,
		recorded = { recorded_wall_ns / SECOND_NS, recorded_wall_ns % SECOND_NS };
	if (recorded_wall_ns && time_is_later(written, recorded))
		return SOURCE_NEWER;
	if (!find_build_time(file->image, &built))
		return SOURCE_CANNOT_TELL;
	return time_is_later(written, built) ? SOURCE_NEWER : SOURCE_OLDER;
}

struct source_check source_check(const struct source_file *file, const char *elsewhere,
				 int64_t recorded_wall_ns)
{
	const struct named_file *named = (const struct named_file *)file;
	const char *path = elsewhere
				   ?: access(named->spelling, F_OK) ? file->path
								    : named->spelling;
	DEINIT(mapped_file_deinit) struct mapped_file text = { 0 };
	if (!try_to_map(&text, path))
		return (struct source_check){ SOURCE_MISSING, path };

	const uint8_t *md5 = noted_md5(named);
	if (md5)
		return (struct source_check){ has_md5(text.bytes, md5) ? SOURCE_SAME
								       : SOURCE_CHANGED,
					      path };

	/* Age speaks for a file only where the compiler read it. */
	enum source_state state = judge_by_time(file, text.status.st_mtim, recorded_wall_ns);
	if (state == SOURCE_OLDER && (elsewhere || *path != '/'))
		state = SOURCE_CANNOT_TELL;
	return (struct source_check){ state, path };
}

const char *source_state_text(enum source_state state)
{
	static const char *const texts[] = {
		[SOURCE_MISSING] = "is missing",
		[SOURCE_CHANGED] = "has changed since it was compiled",
		[SOURCE_NEWER] = "is newer than the binary",
		[SOURCE_CANNOT_TELL] = "cannot be checked against the binary",
		[SOURCE_OLDER] = "is older than the binary",
		[SOURCE_SAME] = "is as it was compiled",
	};
	return texts[state];
}
