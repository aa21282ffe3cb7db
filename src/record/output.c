#include "src/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int above_standard_streams(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	CLEANUP(close) int low = fd;
	return fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static int create_new(const char *path)
{
	return above_standard_streams(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

static struct error *cannot_create(const char *path)
{
	return error_hint(error_errno("cannot create '%s'", path), "choose another place with -o");
}

static struct error *create_default(struct output *output, const char *program)
{
	/* Such a name would be hidden, or taken for an option. */
	const char *name = basename(program);
	name += strspn(name, ".-");
	for (unsigned number = 1;; number++) {
		free(output->path);
		output->path = number == 1 ? xasprintf("%.200s.data", name)
					   : xasprintf("%.200s.%u.data", name, number);
		output->fd = create_new(output->path);
		if (output->fd >= 0)
			return NULL;
		if (errno != EEXIST)
			return cannot_create(output->path);
	}
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat status;
	return !stat(path, &status) && is_same_file(&status, file);
}

/* NULL if the file may be moved aside. */
static const char *objection_to(const struct stat *file, const char *program, char *const *argv)
{
	if (!S_ISREG(file->st_mode))
		return S_ISDIR(file->st_mode)	? "a folder"
		       : S_ISLNK(file->st_mode) ? "a symbolic link"
						: "not a regular file";
	if (leads_to(program, file))
		return "the program to be recorded";
	for (char *const *word = argv + 1; *word; word++) {
		const char *equals = strchr(*word, '=');
		if (leads_to(*word, file) || (equals && leads_to(equals + 1, file)))
			return "an argument of the command";
	}
	struct stat stream;
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (!fstat(fd, &stream) && is_same_file(&stream, file))
			return fd ? "where the command's output goes" : "the command's input";
	return NULL;
}

/* Claiming the name first works on file systems without RENAME_NOREPLACE or hard links. */
static struct error *move_aside(struct output *output)
{
	for (unsigned number = 1;; number++) {
		CLEANUP(free) char *name = xasprintf("%s.%u", output->path, number);
		CLEANUP(close) int claim = create_new(name);
		if (claim < 0 && errno == EEXIST)
			continue;
		if (claim < 0)
			return cannot_create(name);
		if (!rename(output->path, name)) {
			output->kept_path = TAKE(name);
			return NULL;
		}
		struct error *err = error_errno("cannot move '%s' out of the way", output->path);
		unlink(name);
		return error_hint(err, "choose another name with -o");
	}
}

struct error *output_init(struct output *output, const char *path, const char *program,
			  char *const *argv)
{
	*output = (struct output){ .fd = -1 };
	if (!path)
		return create_default(output, program);

	output->path = xstrdup(path);
	struct stat old;
	if (!lstat(path, &old)) {
		const char *objection = objection_to(&old, program, argv);
		if (objection)
			return error_hint(error_new(ERROR_FAILED, "cannot record to '%s': it is %s",
						    path, objection),
					  "choose another name with -o");
		if (old.st_size || unlink(path))
			TRY(move_aside(output));
	}
	output->fd = create_new(path);
	return output->fd < 0 ? cannot_create(path) : NULL;
}

void output_deinit(struct output *output)
{
	cleanup_close(&output->fd);
	free(output->path);
	free(output->kept_path);
}
