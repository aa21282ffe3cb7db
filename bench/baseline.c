/* bench/baseline.c: the least work with which libipt can count the instructions of a trace.
 *
 * It uses the block decoder over cached file sections, lets blocks run on through calls and jumps,
 * and times only the decoding. doc/performance.md describes its files and its output.
 */
#include <intel-pt.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/progress.h"
#include "bench/program.h"
#include "decode/format/packets.h"

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(struct pt_block_decoder *, pt_blk_free_decoder)
DEFINE_CLEANUP(struct pt_image_section_cache *, pt_iscache_free)

struct tally {
	uint64_t insns, errors;
};

static struct error *add_section(char *line, struct pt_image_section_cache *sections,
				 struct pt_image *image)
{
	uint64_t address = strtoull(line, &line, 16);
	uint64_t size = strtoull(line, &line, 16);
	uint64_t offset = strtoull(line, &line, 16);
	const char *path = line + strspn(line, " ");

	int id = pt_iscache_add_file(sections, path, offset, size, address);
	int status = id < 0 ? id : pt_image_add_cached(image, sections, id, NULL);
	if (status < 0)
		return error_new(ERROR_FAILED, "cannot load '%s': %s", path,
				 pt_errstr(pt_errcode(status)));
	return NULL;
}

static struct error *load_code(const char *name, struct pt_image_section_cache *sections,
			       struct pt_image *image)
{
	CLEANUP(free) char *path = xasprintf("%s.maps", name);
	CLEANUP(fclose) FILE *list = fopen(path, "re");
	if (!list)
		return error_errno("cannot open '%s'", path);

	CLEANUP(free) char *line = NULL;
	for (size_t room = 0; getline(&line, &room, list) > 0;) {
		line[strcspn(line, "\n")] = '\0';
		TRY(add_section(line, sections, image));
	}
	return NULL;
}

/* Go on from a PSB until an error or the end, and return which it was. */
static int count_blocks(struct pt_block_decoder *decoder, int status, struct tally *tally)
{
	struct pt_event event;
	struct pt_block block;
	while (status >= 0) {
		if (status & pts_event_pending) {
			status = pt_blk_event(decoder, &event, sizeof(event));
			continue;
		}
		block.ninsn = 0;
		status = pt_blk_next(decoder, &block, sizeof(block));
		tally->insns += block.ninsn;
	}
	return status;
}

static struct tally count_trace(struct pt_block_decoder *decoder)
{
	struct tally tally = { 0 };
	while (count_blocks(decoder, pt_blk_sync_forward(decoder), &tally) != -pte_eos)
		tally.errors++;
	return tally;
}

static struct error *run(const char *name)
{
	CLEANUP(free) char *path = xasprintf("%s.pt", name);
	DEINIT(mapped_file_deinit) struct mapped_file trace = { 0 };
	TRY(mapped_file_init(&trace, path));

	CLEANUP(pt_iscache_free) struct pt_image_section_cache *sections = pt_iscache_alloc(NULL);
	struct pt_config settings;
	pt_config_init(&settings);
	struct pt_config config = config_over(&settings, trace.bytes);
	CLEANUP(pt_blk_free_decoder)
	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);
	if (!sections || !decoder)
		return error_new(ERROR_FAILED, "cannot make a decoder for '%s'", path);

	/* A section that is unmapped loses its cache of blocks. */
	pt_iscache_set_limit(sections, UINT64_MAX);
	TRY(load_code(name, sections, pt_blk_get_image(decoder)));

	uint64_t began_ns = monotonic_ns();
	struct tally tally = count_trace(decoder);
	printf("%" PRIu64 " %" PRIu64 " %.4f\n", tally.insns, tally.errors,
	       (monotonic_ns() - began_ns) / 1e9);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3 || strcmp(argv[2], "block"))
		return exit_status(error_new(ERROR_USAGE, "usage: baseline NAME block"));
	return exit_status(run(argv[1]));
}
