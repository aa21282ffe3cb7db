#include "decode/load/perf_inflate.h"

#include <zstd.h>

#include "base/text.h"
#include "decode/load/perf_copy.h"

DEFINE_CLEANUP(ZSTD_DCtx *, ZSTD_freeDCtx)

static bool is_compressed(const struct perf_record *record)
{
	return record->header.type == PERF_USER_COMPRESSED ||
	       record->header.type == PERF_USER_COMPRESSED2;
}

bool perf_is_compressed(struct bytes file)
{
	DEINIT(perf_file_deinit) struct perf_file perf;
	CLEANUP(error_destroy) struct error *err = perf_file_init(&perf, file);
	struct perf_record record;
	while (!err && perf_record_take(&perf.data, &record) == PERF_READ_OK)
		if (is_compressed(&record))
			return true;
	return false;
}

/* The newer kind is padded, so it states its size. */
static struct bytes packed_bytes(const struct perf_record *record)
{
	struct bytes body = record->body;
	uint64_t size = body.size;
	if (record->header.type == PERF_USER_COMPRESSED2)
		BYTES_TAKE(&body, &size);
	return bytes_slice(body, 0, size);
}

/* Move the whole records out of `unpacked`. Only the kernel's are compressed: none has a payload.
 */
static bool add_records(struct perf_copy *copy, struct text *unpacked)
{
	struct bytes rest = { (const uint8_t *)unpacked->at, unpacked->length };
	struct perf_record record;
	enum perf_read status;
	while ((status = perf_record_take(&rest, &record)) == PERF_READ_OK)
		perf_copy_add(copy, &record);
	if (rest.size)
		memmove(unpacked->at, rest.at, rest.size);
	unpacked->length = rest.size;
	return status != PERF_READ_DAMAGED;
}

/* One zstd stream runs through all of the file, and a record may straddle its parts. */
static bool inflate_part(struct perf_copy *copy, ZSTD_DCtx *zstd, struct bytes packed,
			 struct text *unpacked)
{
	ZSTD_inBuffer in = { packed.at, packed.size, 0 };
	ZSTD_outBuffer out = { .size = ZSTD_DStreamOutSize() };
	do {
		out.dst = text_room(unpacked, out.size);
		out.pos = 0;
		if (ZSTD_isError(ZSTD_decompressStream(zstd, &out, &in)))
			return false;
		unpacked->length += out.pos;
		if (!add_records(copy, unpacked))
			return false;
	} while (in.pos < in.size || out.pos == out.size);
	return true;
}

struct error *perf_inflate(struct bytes file, int fd)
{
	DEINIT(perf_copy_deinit) struct perf_copy copy;
	TRY(perf_copy_init(&copy, file, fd, "the cache"));
	CLEANUP(ZSTD_freeDCtx) ZSTD_DCtx *zstd = must_allocate(ZSTD_createDCtx());
	DEINIT(text_deinit) struct text unpacked = { 0 };
	bool is_sound = true;
	for (struct perf_record record; is_sound && perf_copy_next(&copy, &record);) {
		if (is_compressed(&record))
			is_sound = inflate_part(&copy, zstd, packed_bytes(&record), &unpacked);
		else
			perf_copy_add(&copy, &record);
	}
	copy.is_cut_short |= !is_sound || unpacked.length;
	return perf_copy_finish(&copy);
}
