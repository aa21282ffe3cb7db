#include "decode/location.h"

#include <inttypes.h>

#include "decode/image.h"
#include "decode/symbols.h"

static struct symbols *symbols_of(struct image *image)
{
	if (!image->symbols) {
		struct bytes file = image_bytes(image);
		pthread_mutex_lock(&image->lock);
		if (!image->symbols)
			image->symbols = symbols_create(file);
		pthread_mutex_unlock(&image->lock);
	}
	return image->symbols;
}

struct location locate(struct image *image, uint64_t offset)
{
	struct symbols *symbols = symbols_of(image);
	uint64_t address = symbols_address(symbols, offset), start = address;
	const char *function = symbols_find(symbols, address, &start);
	return (struct location){
		.object = image_name(image),
		.object_address = address,
		.function = function,
		.function_offset = address - start,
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
