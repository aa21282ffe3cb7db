/* decode/code/image_names.h: carry an image's listed symbols in a recording.
 *
 * They travel as a second image with the same identity, whose path is "[names]" and then the first
 * one's, and whose contents are a perf map of offsets. image_listed_symbols reads them back.
 */
#ifndef DECODE_CODE_IMAGE_NAMES_H
#define DECODE_CODE_IMAGE_NAMES_H

#include "decode/code/image.h"
#include "decode/format/perf_writer.h"

/* Store the names of `image`, if it has any, as the OWN_IMAGE numbered `number`. They serve the
 * image that has this one's path and `file`. */
void image_write_names(struct perf_writer *writer, struct image *image, uint32_t number);

#endif
