#include "decode/flow/block_table.h"

#include "base/map.h"
#include "decode/flow/site.h"
#include "decode/format/packets.h"

enum { MAX_BLOCK_SIZE = MAX_BLOCK_INSNS * MAX_INSN_SIZE };

/* An address that is rewritten again and again must not make its chain slow to search. */
enum { VERSIONS_SEARCHED = 8 };

struct block_table {
	struct map by_ip; /* the latest version at each address */
	ARRAY(struct block *) all;
	size_t bytes_used;
	uint64_t last_id;

	/* libipt walks any address if a trace of a few packets starts there. */
	uint8_t trace[64];
	struct pt_encoder *encoder;
	struct pt_insn_decoder *walker;
};

struct block_table *block_table_create(void)
{
	struct block_table *table = xcalloc(1, sizeof(*table));
	struct pt_config config = config_over(&(struct pt_config){ .size = sizeof(config) },
					      (struct bytes){ table->trace, sizeof(table->trace) });
	table->encoder = must_allocate(pt_alloc_encoder(&config));
	table->walker = must_allocate(pt_insn_alloc_decoder(&config));
	return table;
}

void block_table_clear(struct block_table *table)
{
	array_each(block, &table->all)
		free(*block);
	array_deinit(&table->all);
	map_deinit(&table->by_ip);
	table->bytes_used = 0;
}

void block_table_destroy(struct block_table *table)
{
	if (!table)
		return;
	block_table_clear(table);
	pt_free_encoder(table->encoder);
	pt_insn_free_decoder(table->walker);
	free(table);
}

size_t block_table_bytes(const struct block_table *table)
{
	return table->bytes_used;
}

/* The one TNT bit takes a conditional jump, and nothing lets an indirect branch go on. */
static void start_walk(struct block_table *table, struct code_view *code, uint64_t ip,
		       enum pt_exec_mode mode)
{
	const struct pt_packet packets[] = {
		PACKET(psb),
		PACKET_MODE(mode),
		PACKET_IP(fup, ip),
		PACKET(psbend),
		PACKET(tnt_8, .tnt = { 1, 1 }),
	};
	pt_enc_sync_set(table->encoder, 0);
	for (size_t i = 0; i < ARRAY_LEN(packets); i++)
		pt_enc_next(table->encoder, &packets[i]);

	pt_image_set_callback(pt_insn_get_image(table->walker), code_read_for_libipt, code);
	struct pt_event event;
	for (int status = pt_insn_sync_set(table->walker, 0);
	     status > 0 && (status & pts_event_pending);)
		status = pt_insn_event(table->walker, &event, sizeof(event));
}

static enum insn_class class_of(enum pt_insn_class class)
{
	static const enum insn_class classes[] = {
		[ptic_call] = INSN_CALL,	 [ptic_return] = INSN_RETURN,
		[ptic_jump] = INSN_JUMP,	 [ptic_cond_jump] = INSN_COND_JUMP,
		[ptic_far_call] = INSN_FAR_CALL, [ptic_far_return] = INSN_FAR_RETURN,
		[ptic_far_jump] = INSN_FAR_JUMP, [ptic_ptwrite] = INSN_PTWRITE,
	};
	/* libipt 2.1 adds a class for the other instructions that take a TIP. */
	return class < ARRAY_LEN(classes) ? classes[class] : INSN_FAR_JUMP;
}

/* Fill in the shape of the block at its `ip`; no instruction starts at or after `limit`. */
static void walk(struct block_table *table, struct block *block, uint16_t *starts, uint64_t limit)
{
	struct pt_insn insn;
	int status = 0;
	while (block->class == INSN_OTHER && block->count < MAX_BLOCK_INSNS &&
	       block->ip + starts[block->count] < limit) {
		insn.iclass = ptic_error;
		status = pt_insn_next(table->walker, &insn, sizeof(insn));
		if (insn.iclass == ptic_error)
			return;
		block->class = class_of(insn.iclass);
		starts[block->count + 1] = starts[block->count] + insn.size;
		block->count++;
	}

	block->is_direct =
		status >= 0 && block->class != INSN_OTHER && block->class != INSN_PTWRITE;
	if (block->is_direct) {
		pt_insn_next(table->walker, &insn, sizeof(insn));
		block->target = insn.ip;
	}
}

static struct block *read_block(struct block_table *table, struct code_view *code,
				struct block shape, enum pt_exec_mode mode)
{
	uint16_t starts[MAX_BLOCK_INSNS + 1];
	starts[0] = 0;
	uint64_t room = MIN(code_region(code, shape.ip)->end - shape.ip,
			    function_at(shape.image, shape.offset)->end - shape.offset);
	uint64_t limit = shape.ip + MAX(room, 1);
	start_walk(table, code, shape.ip, mode);
	walk(table, &shape, starts, limit);
	if (!shape.count)
		return NULL;

	size_t starts_size = (shape.count + 1) * sizeof(*starts), code_size = starts[shape.count];
	size_t size = sizeof(shape) + starts_size + code_size + MAX_INSN_SIZE;
	struct block *block = xmalloc(size);
	uint8_t *bytes = (uint8_t *)block->starts + starts_size;
	*block = shape;
	block->id = ++table->last_id;
	block->bytes = bytes;
	memcpy(block->starts, starts, starts_size);
	code_read(code, block->ip, bytes, code_size);
	memset(bytes + code_size, 0, MAX_INSN_SIZE);

	block->site = site_at(code, block->ip);
	block->exit = block_exit(block, code);

	table->bytes_used += size + 4 * sizeof(struct map_slot);
	array_add(&table->all, block);
	map_put(&table->by_ip, block->ip, (uintptr_t)block);
	return block;
}

static bool has_same_bytes(const struct block *block, struct code_view *code)
{
	size_t size = block->starts[block->count];
	struct bytes here = code_at(code, block->ip);
	if (here.size >= size)
		return !memcmp(here.at, block->bytes, size);
	uint8_t joined[MAX_BLOCK_SIZE];
	return code_read(code, block->ip, joined, size) == size &&
	       !memcmp(joined, block->bytes, size);
}

const struct block *block_table_get(struct block_table *table, struct code_view *code, uint64_t ip,
				    enum pt_exec_mode mode)
{
	const struct mapping *mapping = code_mapping(code, ip);
	if (!code_at(code, ip).size)
		return NULL;
	struct block wanted = {
		.ip = ip,
		.image = mapping->image,
		.offset = mapping->offset + (ip - mapping->start),
		.bits = mode_bits(mode),
		.other_version = (struct block *)map_get(&table->by_ip, ip),
	};

	const struct block *known = wanted.other_version;
	for (int i = 0; known && i < VERSIONS_SEARCHED; i++, known = known->other_version)
		if (known->image == wanted.image && known->offset == wanted.offset &&
		    known->bits == wanted.bits && has_same_bytes(known, code))
			return known;
	return read_block(table, code, wanted, mode);
}
