#include "decode/names/location.h"

#include <inttypes.h>

#include "decode/code/image.h"
#include "decode/names/function.h"
#include "decode/names/symbols.h"

struct location locate(struct image *image, uint64_t offset)
{
	const struct function *function = function_at(image, offset);
	return (struct location){
		.object = image_name(image),
		.object_address = binary_address(&symbols_of(image)->binary, offset),
		.function = function->is_named ? function_name(function) : NULL,
		.function_offset = function->is_named ? offset - function->offset : 0,
	};
}

void location_format(struct text *text, const struct location *location)
{
	if (!location->function)
		text_printf(text, "%s+0x%" PRIx64, location->object, location->object_address);
	else if (location->function_offset)
		text_printf(text, "%s+0x%" PRIx64, location->function, location->function_offset);
	else
		text_add(text, location->function);
}
