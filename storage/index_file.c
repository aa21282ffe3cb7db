#include "storage/index_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <xxhash.h>

#include "base/cache.h"

/* Fields of SQLite's file header. We keep a checksum of the rest of the file in user_version. */
enum { CHECKSUM_AT = 60, APPLICATION_ID_AT = 68, HEADER_SIZE = 100 };

#define APPLICATION_ID "PTSI"
#define MARK_AS_OURS "PRAGMA application_id = 0x50545349;"

void index_paths_init(struct index_paths *paths, const struct recording *recording)
{
	CLEANUP(free) char *real = realpath(recording->path, NULL);
	const char *whole = real ?: recording->path;
	CLEANUP(free)
	char *name =
		xasprintf("%016" PRIx64 ".sqlite", (uint64_t)XXH3_64bits(whole, strlen(whole)));
	paths->cached = cache_path(name);
	/* SQLite would take a name that begins with "file:" for a URI. */
	paths->beside = xasprintf("%s%s.sqlite", strncmp(recording->path, "file:", 5) ? "" : "./",
				  recording->path);
}

void index_paths_deinit(struct index_paths *paths)
{
	free(paths->beside);
	free(paths->cached);
}

const char *index_paths_choose(const struct index_paths *paths)
{
	CLEANUP(free) char *copy = xstrdup(paths->beside);
	CLEANUP(free) char *draft = xasprintf("%s-partial", paths->beside);
	struct stat status;
	bool is_anothers = !lstat(paths->beside, &status) && status.st_uid != geteuid();
	bool name_fits = !lstat(draft, &status) || errno != ENAMETOOLONG;
	return !is_anothers && name_fits && !eaccess(dirname(copy), W_OK) ? paths->beside
									  : paths->cached;
}

static bool is_marked(struct bytes file)
{
	return file.size >= HEADER_SIZE && !memcmp(file.at, "SQLite format 3", 16) &&
	       !memcmp(file.at + APPLICATION_ID_AT, APPLICATION_ID, 4);
}

static uint32_t checksum(struct bytes file)
{
	size_t rest = CHECKSUM_AT + sizeof(uint32_t);
	return XXH3_64bits_withSeed(file.at + rest, file.size - rest,
				    XXH3_64bits(file.at, CHECKSUM_AT));
}

static bool is_sealed(struct bytes file)
{
	uint32_t sum = is_marked(file) ? checksum(file) : 0;
	return is_marked(file) && !memcmp(file.at + CHECKSUM_AT, &sum, sizeof(sum));
}

struct error *index_file_open(const char *path, const struct recording *recording,
			      struct mapped_file *file, struct db *db)
{
	CLEANUP(error_destroy) struct error *absent = mapped_file_init(file, path);
	uid_t owner = file->status.st_uid;
	if (absent || (owner != geteuid() && owner != recording->file.status.st_uid) ||
	    !is_sealed(file->bytes))
		return error_new(ERROR_STALE, "there is no sound index at '%s'", path);

	/* Read the very bytes that were checked, whatever becomes of the name. */
	TRY(db_init(db, ":memory:", SQLITE_OPEN_READWRITE));
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	if (sqlite3_deserialize(db->handle, "main", (uint8_t *)file->bytes.at, file->bytes.size,
				file->bytes.size, SQLITE_DESERIALIZE_READONLY))
		return db_error(db);
	return NULL;
}

static struct error *check_replaceable(const char *path)
{
	DEINIT(mapped_file_deinit) struct mapped_file file;
	CLEANUP(error_destroy) struct error *err = mapped_file_init(&file, path);
	if (err ? err->errnum == ENOENT : !file.bytes.size || is_marked(file.bytes))
		return NULL;
	return error_hint(
		error_new(ERROR_FAILED,
			  "'%s' is in the way, and is not marked as an index of ptscope's", path),
		"move or delete it, and try again");
}

static bool is_still_named(int fd, const char *path)
{
	struct stat held, named;
	return !fstat(fd, &held) && !lstat(path, &named) && held.st_ino == named.st_ino;
}

/* The lock dies with its holder, so an abandoned draft is simply taken over. */
static struct error *lock_draft(struct index_draft *draft, const struct progress *progress)
{
	enum { POLL_US = 20000 };
	for (;; draft->had_to_wait = true) {
		CLEANUP(close)
		int fd = open(draft->draft_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
		if (fd < 0)
			return error_errno("cannot create '%s'", draft->draft_path);
		/* Some network file systems have no locks; the checksum still guards the result. */
		bool is_busy = flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
		if (!is_busy && is_still_named(fd, draft->draft_path)) {
			TRY(check_replaceable(draft->draft_path));
			draft->fd = take_fd(&fd);
			return NULL;
		}
		TRY(progress_report(progress, 0, 1));
		usleep(POLL_US);
	}
}

struct error *index_draft_init(struct index_draft *draft, const char *path,
			       const struct progress *progress)
{
	*draft = (struct index_draft){ .path = path,
				       .draft_path = xasprintf("%s-partial", path),
				       .fd = -1 };
	TRY(check_replaceable(path));
	TRY(lock_draft(draft, progress));
	if (ftruncate(draft->fd, 0) || fchmod(draft->fd, 0600))
		return error_errno("cannot write '%s'", draft->draft_path);

	TRY(db_init(&draft->db, draft->draft_path, SQLITE_OPEN_READWRITE));
	return db_script(&draft->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA "
				     "cache_size = -32768;" MARK_AS_OURS);
}

struct error *index_draft_publish(struct index_draft *draft)
{
	db_deinit(&draft->db);
	DEINIT(mapped_file_deinit) struct mapped_file file;
	TRY(mapped_file_init_fd(&file, draft->fd, draft->draft_path));
	if (!is_marked(file.bytes))
		return error_new(ERROR_FAILED, "something else changed '%s'", draft->draft_path);

	uint32_t sum = checksum(file.bytes);
	if (pwrite(draft->fd, &sum, sizeof(sum), CHECKSUM_AT) != sizeof(sum))
		return error_errno("cannot write '%s'", draft->draft_path);
	TRY(check_replaceable(draft->path));
	if (rename(draft->draft_path, draft->path))
		return error_errno("cannot create '%s'", draft->path);
	close(take_fd(&draft->fd));
	return NULL;
}

void index_draft_deinit(struct index_draft *draft)
{
	db_deinit(&draft->db);
	if (draft->fd >= 0) {
		unlink(draft->draft_path);
		close(draft->fd);
	}
	free(draft->draft_path);
}
