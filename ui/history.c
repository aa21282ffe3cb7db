#include "ui/history.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"

enum { KEPT_BYTES = 64 << 10 };

/* Add the whole lines among the last KEPT_BYTES. */
static void read_tail(int fd, struct text *tail)
{
	off_t size = lseek(fd, 0, SEEK_END), start = MAX(size - KEPT_BYTES, 0);
	CLEANUP(free) char *bytes = xcalloc(KEPT_BYTES + 1, 1);
	if (pread(fd, bytes, KEPT_BYTES, start) > 0)
		text_add(tail, start ? strchrnul(bytes, '\n') : bytes);
}

void history_load(const char *name, struct words *history)
{
	CLEANUP(free) char *folder = user_folder_path(FOLDER_STATE);
	CLEANUP(free) char *path = xasprintf("%s/%s", folder, name);
	CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return;

	DEINIT(text_deinit) struct text tail = { 0 };
	read_tail(fd, &tail);
	for (char *rest = text_string(&tail), *line; (line = strtok_r(rest, "\n", &rest));)
		if (!history->list.count || strcmp(*array_last(&history->list), line))
			words_add(history, line);
}

struct error *history_save(const char *name, const char *line)
{
	CLEANUP(free) char *folder = user_folder_path(FOLDER_STATE);
	CLEANUP(free) char *path = xasprintf("%s/%s", folder, name);
	TRY(make_folders(folder));
	CLEANUP(close)
	int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
	if (fd < 0)
		return error_errno("cannot write '%s'", path);

	DEINIT(text_deinit) struct text added = { 0 };
	if (lseek(fd, 0, SEEK_END) > 2 * KEPT_BYTES && !flock(fd, LOCK_EX | LOCK_NB)) {
		read_tail(fd, &added);
		if (ftruncate(fd, 0))
			return error_errno("cannot shorten '%s'", path);
	}
	text_printf(&added, "%s\n", line);
	return file_write(fd, added.at, added.length, path);
}
