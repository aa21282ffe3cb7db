#include "decode/code/perf_archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cache.h"
#include "base/number.h"
#include "decode/code/image.h"
#include "decode/code/late_library.h"

struct perf_archive {
	char *path;
	pthread_mutex_t lock;
	bool is_read;
	struct mapped_file unpacked;
	struct error *failure;
};

/* In the cache, each member follows one of these and is padded to its alignment. */
struct member {
	_Alignas(16) uint64_t size;
	struct build_id id;
	char name[19];
};

struct unpacking {
	struct bytes packed;
	void *library;
	struct archive *tar;
	uint64_t written;
};

static uint64_t padding(uint64_t size)
{
	return -size % _Alignof(struct member);
}

/* Members are PATH/ID/NAME or, from perf before 4.8, PATH/ID. */
static bool identify(const char *path, struct member *member)
{
	CLEANUP(free) char *copy = xstrdup(path);
	char *last = strrchr(copy, '/');
	if (!last)
		return false;
	*last++ = '\0';
	const char *name = last, *id = basename(copy);
	if (build_id_parse(last).size) {
		name = !strcmp(id, "[vdso]")		  ? "vdso"
		       : !strcmp(id, "[kernel.kallsyms]") ? "kallsyms"
							  : "elf";
		id = last;
	}
	member->id = build_id_parse(id);
	snprintf(member->name, sizeof(member->name), "%s", name);
	return member->id.size;
}

static struct error *tar_error(const struct unpacking *job)
{
	return error_new(ERROR_FAILED, "%s",
			 LATE(job->library, archive_error_string)(job->tar) ?: "it is cut short");
}

static struct error *copy_member(struct unpacking *job, const struct member *member, int fd)
{
	if (member->size > MAX_IMAGE_SIZE - job->written)
		return error_new(ERROR_FAILED, "it holds more than %s",
				 format_size(MAX_IMAGE_SIZE).text);
	job->written += member->size;
	TRY(file_write(fd, member, sizeof(*member), "the cache"));

	char buffer[1 << 16];
	for (uint64_t left = member->size; left;) {
		la_ssize_t size = LATE(job->library, archive_read_data)(job->tar, buffer,
									MIN(left, sizeof(buffer)));
		if (size <= 0)
			return tar_error(job);
		TRY(file_write(fd, buffer, size, "the cache"));
		left -= size;
	}
	return file_write(fd, &(struct member){ 0 }, padding(member->size), "the cache");
}

static struct error *copy_members(struct unpacking *job, int fd)
{
	void *library = job->library;
	if (LATE(library, archive_read_open_memory)(job->tar, job->packed.at, job->packed.size))
		return tar_error(job);
	for (;;) {
		struct archive_entry *entry;
		int status = LATE(library, archive_read_next_header)(job->tar, &entry);
		if (status == ARCHIVE_EOF)
			return NULL;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return tar_error(job);
		/* Links and folders have no size. */
		struct member member = { .size = LATE(library, archive_entry_size)(entry) };
		if (member.size &&
		    identify(LATE(library, archive_entry_pathname)(entry) ?: "", &member))
			TRY(copy_member(job, &member, fd));
	}
}

static struct error *unpack(int fd, void *context)
{
	struct unpacking *job = context;
	void *library = job->library = late_library_open("libarchive.so.13");
	if (!library)
		return error_new(ERROR_FAILED, "libarchive is not installed");

	job->tar = must_allocate(LATE(library, archive_read_new)());
	LATE(library, archive_read_support_format_tar)(job->tar);
	/* Not every filter, since some of them run other programs. */
	LATE(library, archive_read_support_filter_bzip2)(job->tar);
	LATE(library, archive_read_support_filter_gzip)(job->tar);
	LATE(library, archive_read_support_filter_xz)(job->tar);
	LATE(library, archive_read_support_filter_zstd)(job->tar);
	struct error *err = copy_members(job, fd);
	LATE(library, archive_read_free)(job->tar);
	return err;
}

static struct error *read_archive(struct perf_archive *archive)
{
	DEINIT(mapped_file_deinit) struct mapped_file file;
	TRY(mapped_file_init(&file, archive->path));
	CLEANUP(free)
	char *name = xasprintf("%016" PRIx64 "-archive", file_fingerprint(&file.status));
	return error_context(cache_map(name, CACHE_ANY_SIZE, unpack,
				       &(struct unpacking){ .packed = file.bytes },
				       &archive->unpacked),
			     "cannot unpack '%s'", archive->path);
}

struct perf_archive *perf_archive_create(const char *path)
{
	struct perf_archive *archive = xmalloc(sizeof(*archive));
	*archive = (struct perf_archive){ xstrdup(path), PTHREAD_MUTEX_INITIALIZER };
	return archive;
}

void perf_archive_destroy(struct perf_archive *archive)
{
	if (!archive)
		return;
	mapped_file_deinit(&archive->unpacked);
	error_destroy(archive->failure);
	free(archive->path);
	free(archive);
}

struct error *perf_archive_find(struct perf_archive *archive, const struct build_id *id,
				const char *name, struct bytes *out)
{
	pthread_mutex_lock(&archive->lock);
	if (!archive->is_read)
		archive->failure = read_archive(archive);
	archive->is_read = true;
	pthread_mutex_unlock(&archive->lock);

	*out = (struct bytes){ 0 };
	if (archive->failure)
		return error_new(ERROR_FAILED, "%s", archive->failure->message);
	struct bytes rest = archive->unpacked.bytes;
	for (struct member member; !out->size && BYTES_TAKE(&rest, &member);) {
		if (build_id_equal(&member.id, id) &&
		    !strncmp(member.name, name, sizeof(member.name)))
			*out = bytes_slice(rest, 0, member.size);
		bytes_skip(&rest, member.size + padding(member.size));
	}
	return NULL;
}
