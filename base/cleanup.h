/* base/cleanup.h: release a variable when its scope ends.
 *
 *	CLEANUP(index_close) struct index *index = NULL;
 */
#ifndef BASE_CLEANUP_H
#define BASE_CLEANUP_H

#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(destructor) __attribute__((cleanup(cleanup_##destructor), unused))

/* Lets CLEANUP(destructor) apply to a variable of `type`, a pointer that may be NULL. */
#define DEFINE_CLEANUP(type, destructor)                        \
	static inline void cleanup_##destructor(type *variable) \
	{                                                       \
		if (*variable)                                  \
			destructor(*variable);                  \
	}

/* For a structure held by value, whose `deinit` takes its address. */
#define DEINIT(deinit) __attribute__((cleanup(deinit)))

/* Yield a pointer and disarm its cleanup. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void cleanup_free(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

#endif
