#include "src/record/helper.h"

#include <libgen.h>
#include <string.h>

struct error *find_helper(const char *name, char **path)
{
	CLEANUP(free) char *self = realpath("/proc/self/exe", NULL);
	const char *home = self ? dirname(self) : HELPER_FOLDER;

	/* The second serves an installation that was moved, or staged under DESTDIR. */
	const char *const places[][2] = {
		{ home, "/libexec" },
		{ home, "/../libexec/" PACKAGE_NAME },
		{ HELPER_FOLDER, "" },
	};
	for (size_t i = 0; i < ARRAY_LEN(places); i++) {
		CLEANUP(free) char *guess = xasprintf("%s%s/%s", places[i][0], places[i][1], name);
		if (!access(guess, X_OK) && (*path = realpath(guess, NULL)))
			return NULL;
	}
	struct error *err = error_new(ERROR_FAILED, "'%s' is missing from %s", name, HELPER_FOLDER);
	return error_hint(err, "install ptscope again, with 'make install'");
}
