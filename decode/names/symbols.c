#include "decode/names/symbols.h"

#include <lzma.h>

#include "decode/code/image.h"
#include "decode/names/eh_frame.h"
#include "decode/names/plt.h"
#include "decode/names/units.h"

enum { MAX_MINI_DEBUG_INFO = 256 << 20 };

/* The caller frees the bytes. There are none if the stream is damaged or too large. */
static struct bytes unpack_xz(struct bytes packed)
{
	lzma_stream stream = { .next_in = packed.at, .avail_in = packed.size };
	ARRAY(uint8_t) out = { 0 };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_INFO, 0);
	while (status == LZMA_OK && out.count < MAX_MINI_DEBUG_INFO) {
		array_reserve(&out, 1 << 16);
		stream.next_out = out.at + out.count;
		stream.avail_out = out.capacity - out.count;
		status = lzma_code(&stream, LZMA_FINISH);
		out.count = stream.total_out;
	}
	lzma_end(&stream);
	if (status != LZMA_STREAM_END)
		array_deinit(&out);
	return (struct bytes){ out.at, out.count };
}

static bool add_debug_file(struct symbols *symbols, struct bytes file)
{
	DEINIT(binary_deinit) struct binary holder;
	binary_init(&holder, file);
	return symbol_table_add_elf(&symbols->table, &holder, &symbols->binary);
}

/* MiniDebugInfo is a packed ELF file with the symbols that .dynsym lacks. */
static void add_mini_debug_info(struct symbols *symbols)
{
	struct section section;
	if (!binary_section_named(&symbols->binary, ".gnu_debugdata", &section))
		return;
	struct bytes file = unpack_xz(binary_section_bytes(&symbols->binary, &section));
	symbols->mini_debug_info = (void *)file.at;
	add_debug_file(symbols, file);
}

static void load(struct symbols *symbols, struct image *image)
{
	struct binary *binary = &symbols->binary;
	binary_init(binary, image_bytes(image));
	symbols->frames = eh_frame_create(binary);
	symbols->plt = plt_create(binary);
	symbols->units = units_create(image, binary);

	if (binary->elf && !symbol_table_add_elf(&symbols->table, binary, binary) &&
	    !add_debug_file(symbols, image_debug_bytes(image)))
		add_mini_debug_info(symbols);

	size_t count;
	const struct listed_symbol *listed = image_listed_symbols(image, &count);
	for (size_t i = 0; i < count; i++)
		symbol_table_add(&symbols->table, listed[i].offset, listed[i].size, listed[i].name);
	symbol_table_freeze(&symbols->table);
}

struct symbols *symbols_of(struct image *image)
{
	struct symbols *symbols = image->symbols;
	if (likely(symbols && symbols->is_loaded))
		return symbols;

	/* Loading asks the image for its bytes, so it cannot hold the image's lock. */
	pthread_mutex_lock(&image->lock);
	symbols = image->symbols;
	if (!symbols) {
		symbols = xcalloc(1, sizeof(*symbols));
		pthread_mutex_init(&symbols->lock, NULL);
		image->destroy_symbols = symbols_destroy;
		image->symbols = symbols;
	}
	pthread_mutex_unlock(&image->lock);

	pthread_mutex_lock(&symbols->lock);
	if (!symbols->is_loaded)
		load(symbols, image);
	symbols->is_loaded = true;
	pthread_mutex_unlock(&symbols->lock);
	return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
	if (!symbols)
		return;
	array_each(allocation, &symbols->owned)
		free(*allocation);
	array_deinit(&symbols->owned);
	map_deinit(&symbols->functions);
	map_deinit(&symbols->called);
	free(symbols->mini_debug_info);
	units_destroy(symbols->units);
	plt_destroy(symbols->plt);
	eh_frame_destroy(symbols->frames);
	symbol_table_deinit(&symbols->table);
	binary_deinit(&symbols->binary);
	free(symbols);
}
