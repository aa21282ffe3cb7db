#include "base/error.h"

#include <errno.h>
#include <string.h>

/* The formatted arguments of the variadic function that this is used in. */
#define FORMATTED(format)                                  \
	({                                                 \
		va_list args_;                             \
		va_start(args_, format);                   \
		char *string_ = xvasprintf(format, args_); \
		va_end(args_);                             \
		string_;                                   \
	})

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	struct error *err = xmalloc(sizeof(*err));
	*err = (struct error){ .kind = kind, .message = FORMATTED(format) };
	return err;
}

struct error *error_errno(const char *format, ...)
{
	int errnum = errno;
	CLEANUP(free) char *what = FORMATTED(format);
	struct error *err = error_new(ERROR_FAILED, "%s: %s", what, strerror(errnum));
	err->errnum = errnum;
	return err;
}

struct error *error_context(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	CLEANUP(free) char *context = FORMATTED(format);
	CLEANUP(free) char *cause = err->message;
	err->message = xasprintf("%s: %s", context, cause);
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	if (err && !err->hint)
		err->hint = FORMATTED(format);
	return err;
}

void error_destroy(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->hint);
	free(err);
}
