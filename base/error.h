/* base/error.h: failures that name their cause and their remedy.
 *
 * A fallible function returns NULL or an error that its caller owns. Each layer adds what it was
 * doing; the layer that knows the fix adds the hint. The text may hold untrusted bytes.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/cleanup.h"
#include "base/memory.h"

enum error_kind {
	ERROR_FAILED,
	ERROR_USAGE,	 /* the user typed something wrong: exit status 2 */
	ERROR_STALE,	 /* indexing again will help */
	ERROR_CANCELLED, /* the user asked to stop */
};

struct error {
	enum error_kind kind;
	int errnum; /* the errno behind it, or 0 */
	char *message;
	char *hint; /* may be NULL */
};

NOT_NULL PRINTF(2, 3) struct error *error_new(enum error_kind kind, const char *format, ...);

/* The message, followed by the text for the current errno. */
NOT_NULL PRINTF(1, 2) struct error *error_errno(const char *format, ...);

/* Put "CONTEXT: " before the message. Takes and returns `err`, which may be NULL. */
PRINTF(2, 3) struct error *error_context(struct error *err, const char *format, ...);

/* Set the remedy, unless a lower layer has. Takes and returns `err`, which may be NULL. */
PRINTF(2, 3) struct error *error_hint(struct error *err, const char *format, ...);

void error_destroy(struct error *err);
DEFINE_CLEANUP(struct error *, error_destroy)

/* Return the error of `call`, if there is one. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)

#endif
