/* decode/code/image_search.h: the searches behind image.h. Each has a stamp, which changes when
 * its result may. A search runs under its image's lock. */
#ifndef DECODE_CODE_IMAGE_SEARCH_H
#define DECODE_CODE_IMAGE_SEARCH_H

#include "decode/code/candidates.h"

/* image_code.c: set `code`, for an image that the recording does not carry. */
MUST_CHECK struct error *image_find_code(struct image *image);
uint64_t image_code_stamp(struct image *image);

/* The recorded path, without the kernel's " (deleted)". The caller frees it. */
char *image_plain_path(const struct image *image);

/* Where a file with the list's build id may be, but for servers. */
void image_list_files(const struct image *image, struct candidates *list);

/* image_debug.c: set `debug`, once `code` is settled. */
void image_find_debug(struct image *image);
uint64_t image_debug_stamp(struct image *image, const struct debug_key *key);

/* image_vdso.c: set `code` to this process's vdso, if that is the one that was recorded. */
MUST_CHECK struct error *image_use_own_vdso(struct image *image);
uint64_t image_own_vdso_stamp(void);

/* image_kernel.c: set `code` from a copy of kcore, and `listed` from one of kallsyms. */
MUST_CHECK struct error *image_find_kcore(struct image *image);
void image_find_kallsyms(struct image *image);
uint64_t image_kernel_stamp(struct image *image);

/* image_names.c: set `listed`, once `code` is settled. */
void image_find_names(struct image *image);
uint64_t image_perf_map_stamp(struct image *image);

static inline bool image_is_of_kernel(const struct image *image)
{
	return image->kind >= IMAGE_KERNEL;
}

#endif
