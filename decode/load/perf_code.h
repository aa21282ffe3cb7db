/* decode/load/perf_code.h: what the parts of perf_code.c share. */
#ifndef DECODE_LOAD_PERF_CODE_H
#define DECODE_LOAD_PERF_CODE_H

#include "decode/load/perf_loader.h"

/* perf_build_ids.c: give images the ids that perf listed by path. */
void perf_apply_build_ids(struct perf_loader *loader);

/* perf_kernel.c. The first sets the image of a mapping of the kernel's, and may move its start. It
 * leaves the image NULL for a plain file, and empties a mapping that is of no use. */
void perf_describe_kernel_part(struct images *images, const char *path,
			       const struct perf_file_id *file, struct mapping *mapping);
void perf_on_ksymbol(struct sideband *record);
void perf_on_text_poke(struct sideband *record);
void perf_place_kernel(struct perf_loader *loader);

/* perf_jit.c: map the code of each jitdump that a process announced. */
bool perf_is_jitdump(const struct image *image);
void perf_apply_jitdumps(struct perf_loader *loader);

#endif
