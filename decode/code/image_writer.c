#include "decode/code/image_writer.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/array.h"
#include "base/file.h"
#include "decode/format/elf_file.h"

enum {
	MOST_BACKLOG_BYTES = 256 << 20,
	COMPRESSION_LEVEL = 1,
	/* File times are coarse, so a file this fresh can change again without showing it. */
	SETTLING_SECONDS = 3,
};

/* The contents of a file in anonymous memory, where the parts that stay behind cost nothing. */
struct copy {
	uint8_t *at;
	uint64_t size, kept_bytes;
	uint32_t image;
	struct copy *next;
};

struct stored {
	char *path;
	struct perf_file_id id;
	uint64_t content_hash;
	uint64_t fingerprint; /* 0 if it cannot vouch for the contents */
};

struct image_writer {
	struct perf_writer *out;
	ARRAY(struct stored) stored;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct copy *first, **last;
	uint64_t backlog;
	bool closing;
};

static void copy_destroy(struct copy *copy)
{
	munmap(copy->at, copy->size);
	free(copy);
}
DEFINE_CLEANUP(struct copy *, copy_destroy)

static void compress_copy(struct perf_writer *out, ZSTD_CCtx *zstd, const struct copy *copy)
{
	struct own_image_data header = { .image = copy->image };
	uint8_t part[OWN_MAX_SIZE - sizeof(header)];
	ZSTD_inBuffer input = { copy->at, copy->size, 0 };
	for (size_t left = 1; left;) {
		ZSTD_outBuffer output = { part, sizeof(part), 0 };
		left = ZSTD_compressStream2(zstd, &output, &input, ZSTD_e_end);
		if (ZSTD_isError(left)) /* with these settings, only for want of memory */
			must_allocate(NULL);
		perf_write_own(out, OWN_IMAGE_DATA, BYTES_OF(header),
			       (struct bytes){ part, output.pos });
	}
}

/* NULL when there will be no more. */
static struct copy *take_copy(struct image_writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	while (!writer->first && !writer->closing)
		pthread_cond_wait(&writer->changed, &writer->lock);
	struct copy *copy = writer->first;
	if (copy && !(writer->first = copy->next))
		writer->last = &writer->first;
	pthread_mutex_unlock(&writer->lock);
	return copy;
}

static void *compress_copies(void *argument)
{
	struct image_writer *writer = argument;
	ZSTD_CCtx *zstd = must_allocate(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);

	for (struct copy *copy; (copy = take_copy(writer)); copy_destroy(copy)) {
		compress_copy(writer->out, zstd, copy);
		pthread_mutex_lock(&writer->lock);
		writer->backlog -= copy->kept_bytes;
		pthread_cond_broadcast(&writer->changed);
		pthread_mutex_unlock(&writer->lock);
	}
	ZSTD_freeCCtx(zstd);
	return NULL;
}

static void give_copy(struct image_writer *writer, struct copy *copy)
{
	pthread_mutex_lock(&writer->lock);
	*writer->last = copy;
	writer->last = &copy->next;
	writer->backlog += copy->kept_bytes;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

/* Returns the backlog once it is at most `most_bytes`. */
static uint64_t await_backlog(struct image_writer *writer, uint64_t most_bytes)
{
	pthread_mutex_lock(&writer->lock);
	while (writer->backlog > most_bytes)
		pthread_cond_wait(&writer->changed, &writer->lock);
	uint64_t backlog = writer->backlog;
	pthread_mutex_unlock(&writer->lock);
	return backlog;
}

/* Copy one range of the file to its place, if the file has it. */
static bool fill(struct copy *copy, int fd, uint64_t offset, uint64_t size)
{
	if (offset > copy->size || size > copy->size - offset) {
		errno = ENODATA;
		return false;
	}
	for (uint64_t end = offset + size; offset < end;) {
		ssize_t count = pread(fd, copy->at + offset, end - offset, offset);
		if (!count)
			errno = ENODATA;
		if (count <= 0)
			return false;
		offset += count;
	}
	return true;
}

struct debug_section {
	uint64_t offset, size;
	uint64_t header_offset;
};

struct debug_sections {
	ARRAY(struct debug_section) list; /* in the order of the file, without overlap */
	uint64_t bytes;
};

static void debug_sections_deinit(struct debug_sections *debug)
{
	array_deinit(&debug->list);
}

static bool is_debug_section(const struct copy *copy, const Elf64_Shdr *section,
			     const Elf64_Shdr *names)
{
	static const char prefix[] = ".debug_";
	return section->sh_type == SHT_PROGBITS && !(section->sh_flags & SHF_ALLOC) &&
	       section->sh_offset <= copy->size &&
	       section->sh_size <= copy->size - section->sh_offset &&
	       section->sh_name + sizeof(prefix) <= names->sh_size &&
	       !memcmp(copy->at + names->sh_offset + section->sh_name, prefix, strlen(prefix));
}

/* Finds none in a file whose section table is missing or odd. */
static void find_debug_sections(struct copy *copy, int fd, struct debug_sections *debug)
{
	Elf64_Ehdr elf = *(const Elf64_Ehdr *)copy->at;
	if (elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_shoff % 8 ||
	    elf.e_shstrndx >= elf.e_shnum ||
	    !fill(copy, fd, elf.e_shoff, elf.e_shnum * sizeof(Elf64_Shdr)))
		return;
	const Elf64_Shdr *sections = (const Elf64_Shdr *)(copy->at + elf.e_shoff);
	Elf64_Shdr names = sections[elf.e_shstrndx];
	if (!fill(copy, fd, names.sh_offset, names.sh_size))
		return;

	uint64_t end = sizeof(elf);
	for (const Elf64_Shdr *section = sections; section < sections + elf.e_shnum; section++) {
		if (section->sh_offset < end || !is_debug_section(copy, section, &names))
			continue;
		array_add(&debug->list, { section->sh_offset, section->sh_size,
					  (const uint8_t *)section - copy->at });
		debug->bytes += section->sh_size;
		end = section->sh_offset + section->sh_size;
	}
}

/* Everything keeps its offset. The omitted sections read as zeros and are marked as absent. */
static bool fill_without(struct copy *copy, int fd, const struct debug_sections *omitted)
{
	uint64_t offset = 0;
	array_each(section, &omitted->list) {
		if (!fill(copy, fd, offset, section->offset - offset))
			return false;
		offset = section->offset + section->size;
	}
	if (!fill(copy, fd, offset, copy->size - offset))
		return false;
	array_each(section, &omitted->list)
		((Elf64_Shdr *)(copy->at + section->header_offset))->sh_type = SHT_NOBITS;
	return true;
}

/* NULL, with errno set, on failure. */
static struct copy *copy_create(int fd, uint64_t size, uint64_t most_bytes)
{
	Elf64_Ehdr elf;
	if (size < sizeof(elf) || pread(fd, &elf, sizeof(elf), 0) != sizeof(elf) ||
	    memcmp(elf.e_ident, ELFMAG, SELFMAG)) {
		errno = ENOEXEC;
		return NULL;
	}
	void *at = mmap(NULL, size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (at == MAP_FAILED)
		return NULL;
	CLEANUP(copy_destroy) struct copy *copy = xmalloc(sizeof(*copy));
	*copy = (struct copy){ .at = memcpy(at, &elf, sizeof(elf)), .size = size };

	DEINIT(debug_sections_deinit) struct debug_sections omitted = { 0 };
	find_debug_sections(copy, fd, &omitted);
	if (omitted.bytes <= IMAGE_MOST_DEBUG_BYTES)
		omitted.bytes = omitted.list.count = 0;
	copy->kept_bytes = size - omitted.bytes;
	errno = EFBIG;
	return copy->kept_bytes <= most_bytes && fill_without(copy, fd, &omitted) ? TAKE(copy)
										  : NULL;
}

static bool is_version_of(const struct stored *stored, const char *path,
			  const struct perf_file_id *id)
{
	return stored->id.inode == id->inode && stored->id.major == id->major &&
	       stored->id.minor == id->minor && !strcmp(stored->path, path);
}

/* Takes `copy`. */
static struct stored *append(struct image_writer *writer, struct copy *copy, const char *path,
			     struct perf_file_id id, uint64_t hash)
{
	copy->image = writer->stored.count;
	struct own_image header = { .image = copy->image, .size = copy->size, .file = id };
	perf_write_own(writer->out, OWN_IMAGE, BYTES_OF(header), string_bytes(path));
	give_copy(writer, copy);
	return array_add(&writer->stored, { xstrdup(path), id, hash });
}

/* One that lies beside its binary is a build's, and the next build replaces both. */
static struct copy *copy_debug_file(const struct copy *code, const char *path, uint64_t most_bytes)
{
	struct elf_facts facts = elf_file_facts((struct bytes){ code->at, code->size });
	const char *name = strrchr(path, '/');
	for (int is_hidden = 0; facts.debuglink && name && is_hidden < 2; is_hidden++) {
		CLEANUP(free)
		char *beside = xasprintf("%.*s/%s%s", (int)(name - path), path,
					 is_hidden ? ".debug/" : "", facts.debuglink);
		CLEANUP(close) int fd = open(beside, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		struct stat status;
		if (fd >= 0 && strcmp(beside, path) && !fstat(fd, &status) &&
		    S_ISREG(status.st_mode))
			return copy_create(fd, status.st_size, most_bytes);
	}
	return NULL;
}

/* Takes `copy`. */
static struct stored *store(struct image_writer *writer, struct copy *copy, const char *path,
			    struct perf_file_id id, uint64_t most_bytes)
{
	uint64_t hash = XXH3_64bits(copy->at, copy->size);
	array_each(stored, &writer->stored) {
		if (!is_version_of(stored, path, &id))
			continue;
		if (stored->content_hash == hash) {
			copy_destroy(copy);
			return stored;
		}
		id.generation++;
	}
	struct copy *debug = copy_debug_file(copy, path, most_bytes - copy->kept_bytes);
	if (debug) {
		CLEANUP(free) char *debug_path = xasprintf(OWN_DEBUG_PREFIX "%s", path);
		append(writer, debug, debug_path, id, 0);
	}
	return append(writer, copy, path, id, hash);
}

struct error *image_writer_add(struct image_writer *writer, int fd, const char *path,
			       uint64_t most_bytes, struct perf_file_id *id)
{
	struct stat status;
	if (fstat(fd, &status))
		return error_errno("cannot store '%s'", path);
	*id = (struct perf_file_id){ major(status.st_dev), minor(status.st_dev), status.st_ino };
	uint64_t fingerprint = file_fingerprint(&status);
	array_each(stored, &writer->stored) {
		if (stored->fingerprint == fingerprint && is_version_of(stored, path, id)) {
			*id = stored->id;
			return NULL;
		}
	}

	await_backlog(writer, MOST_BACKLOG_BYTES);
	bool settled = time(NULL) - status.st_ctime >= SETTLING_SECONDS;
	struct copy *copy = copy_create(fd, status.st_size, most_bytes);
	if (!copy)
		return error_errno("cannot store '%s'", path);
	struct stored *stored = store(writer, copy, path, *id, most_bytes);
	stored->fingerprint = settled ? fingerprint : 0;
	*id = stored->id;
	return NULL;
}

uint64_t image_writer_backlog(struct image_writer *writer)
{
	return await_backlog(writer, UINT64_MAX);
}

void image_writer_wait(struct image_writer *writer)
{
	await_backlog(writer, 0);
}

struct error *image_writer_create(struct perf_writer *out, struct image_writer **writer)
{
	CLEANUP(free) struct image_writer *created = xmalloc(sizeof(*created));
	*created = (struct image_writer){
		.out = out,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.last = &created->first,
	};
	errno = pthread_create(&created->thread, NULL, compress_copies, created);
	if (errno)
		return error_errno("cannot start a thread");
	*writer = TAKE(created);
	return NULL;
}

void image_writer_destroy(struct image_writer *writer)
{
	if (!writer)
		return;
	pthread_mutex_lock(&writer->lock);
	writer->closing = true;
	pthread_cond_broadcast(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	pthread_join(writer->thread, NULL);

	array_each(stored, &writer->stored)
		free(stored->path);
	array_deinit(&writer->stored);
	free(writer);
}
