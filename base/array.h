/* base/array.h: arrays that grow. A zeroed one is empty; growing moves the elements. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define ARRAY(type)                     \
	struct {                        \
		type *at;               \
		size_t count, capacity; \
	}

/* Make room for `extra` more elements. */
#define array_reserve(array, extra)                                                               \
	do {                                                                                      \
		__typeof__(array) grown_ = (array);                                               \
		size_t needed_ = grown_->count + (extra);                                         \
		if (unlikely(needed_ > grown_->capacity || !grown_->at)) {                        \
			grown_->capacity = MAX(needed_, 2 * grown_->capacity + 4);                \
			grown_->at =                                                              \
				xreallocarray(grown_->at, grown_->capacity, sizeof(*grown_->at)); \
		}                                                                                 \
	} while (0)

/* Append an element and yield its address. */
#define array_add(array, ...)                                  \
	({                                                     \
		__typeof__(*(array)->at) added_ = __VA_ARGS__; \
		array_reserve(array, 1);                       \
		(array)->at[(array)->count] = added_;          \
		&(array)->at[(array)->count++];                \
	})

#define array_append(array, elements, added)                                                    \
	do {                                                                                    \
		array_reserve(array, added);                                                    \
		memcpy((array)->at + (array)->count, elements, (added) * sizeof(*(array)->at)); \
		(array)->count += (added);                                                      \
	} while (0)

#define array_last(array) (&(array)->at[(array)->count - 1])

/* `item` points to each element in turn. The array must not grow meanwhile. */
#define array_each(item, array)                                                               \
	for (__auto_type item = (array)->at + 0; item && item < (array)->at + (array)->count; \
	     item++)

static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

#define array_sort(array, compare)                                                         \
	do {                                                                               \
		if ((array)->count > 1)                                                    \
			qsort((array)->at, (array)->count, sizeof(*(array)->at), compare); \
	} while (0)

#define array_deinit(array) \
	(free((array)->at), (array)->at = NULL, (array)->count = (array)->capacity = 0)

/* The least `i` below `count` for which `reached` holds, or `count`. Once true, it stays true. */
#define BISECT(i, count, reached)                             \
	({                                                    \
		size_t low_ = 0, high_ = (count);             \
		while (low_ < high_) {                        \
			size_t i = low_ + (high_ - low_) / 2; \
			if (reached)                          \
				high_ = i;                    \
			else                                  \
				low_ = i + 1;                 \
		}                                             \
		low_;                                         \
	})

#endif
