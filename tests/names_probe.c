/* tests/names_probe.c: print what is known of a file's code, for the tests of names to judge.
 *
 *	names_probe functions FILE		every function
 *	names_probe places FILE			the line, inlined calls and landing pad of each
 *						address on stdin
 *	names_probe source FILE PATH NS		the state and the rows of a source file
 *	names_probe rows FILE			the rows of every function
 *	names_probe damage FILE SEED ROUNDS	check invariants on damaged copies of FILE
 *
 * $DEBUG_DIRS is searched for debug files. With $RECORDED_AS, FILE is a copy of what ran from
 *there.
 */
#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "decode/code/image.h"
#include "decode/names/function.h"
#include "decode/names/source.h"
#include "decode/names/symbols.h"

static const struct function *next_function(const struct function *function)
{
	return function->end < UINT64_MAX ? function_at(function->image, function->end) : NULL;
}

static struct image *open_image(struct images *images, const char *path)
{
	struct image *image = images_get(images, getenv("RECORDED_AS") ?: path, NULL);
	image_set_file(image, path);
	return image;
}

static uint64_t address_of(struct image *image, uint64_t offset)
{
	return binary_address(&symbols_of(image)->binary, offset);
}

static void print_functions(struct image *image)
{
	static const char *const kinds[] = { "normal", "stub", "binder", "part" };
	for (const struct function *function = function_at(image, 0); function;
	     function = next_function(function))
		if (function->kind != FUNCTION_UNKNOWN)
			printf("%" PRIu64 "\t%" PRIu64 "\t%s\t%s\t%s\t%s\t%" PRIu64 "\n",
			       address_of(image, function->offset),
			       function->end - function->offset, kinds[function->kind],
			       function_name(function), function_full_name(function),
			       function_symbol(function) ?: "",
			       address_of(image, function_owner(function)->offset));
}

static void print_place(struct image *image, uint64_t offset)
{
	uint64_t pad;
	printf("%" PRIu64, function_landing_pad(image, offset, &pad) ? address_of(image, pad) : 0);
	const struct source_row *row = source_at(image, offset);
	printf("\t%s:%" PRIu32, row ? row->file->path : "", row ? row->line : 0);
	for (const struct inlined_call *call = source_inlined_at(image, offset); call;
	     call = call->caller)
		printf("\t%s\t%s:%" PRIu32, call->function,
		       call->call_file ? call->call_file->path : "", call->call_line);
	putchar('\n');
}

static void print_places(struct image *image)
{
	uint64_t offset;
	for (char line[32]; fgets(line, sizeof(line), stdin);)
		if (binary_offset(&symbols_of(image)->binary, strtoull(line, NULL, 0), &offset))
			print_place(image, offset);
}

static void print_rows(struct source_rows rows)
{
	array_each(row, &rows)
		printf("%" PRIu64 "\t%" PRIu64 "\t%s:%" PRIu32 "\n",
		       address_of(row->file->image, row->offset), row->end - row->offset,
		       row->file->path, row->line);
	array_deinit(&rows);
}

static void print_rows_of_functions(struct image *image)
{
	for (const struct function *function = function_at(image, 0); function;
	     function = next_function(function))
		print_rows(source_rows_of_function(function));
}

static void print_source(struct image *image, const char *path, int64_t recorded_wall_ns)
{
	const struct source_file *file = source_file_named(image, path);
	if (!file)
		return;
	puts(source_state_text(source_check(file, NULL, recorded_wall_ns).state));
	print_rows(source_rows_of_file(file));
}

static void check_source(const struct function *function)
{
	struct source_rows rows = source_rows_of_function(function);
	uint64_t done = function->offset, pad;
	array_each(row, &rows) {
		assert(done <= row->offset && row->offset < row->end && row->end <= function->end);
		done = row->end;
		source_inlined_at(function->image, row->offset);
		function_landing_pad(function->image, row->end, &pad);
	}
	if (rows.count) {
		source_check(rows.at->file, NULL, 0);
		struct source_rows of_file = source_rows_of_file(rows.at->file);
		assert(of_file.count);
		array_deinit(&of_file);
	}
	array_deinit(&rows);
}

/* Functions tile the image, and are the same when they are first entered at their last byte. */
static void check_invariants(const char *path)
{
	DEINIT(images_deinit) struct images images = { 0 }, others = { 0 };
	struct image *image = open_image(&images, path), *twin = open_image(&others, path);
	uint64_t done = 0;
	for (const struct function *function = function_at(image, 0); function;
	     function = next_function(function)) {
		assert(function->offset == done && function->end > done);
		done = function->end;
		const struct function *same = function_at(twin, function->end - 1);
		assert(same->offset == function->offset && same->end == function->end);
		assert(same->kind == function->kind);
		assert(!strcmp(function_name(same), function_name(function)));
		assert(*function_full_name(function_owner(function)));
		check_source(function);
	}
}

/* Either table of headers, or one section: damage spread evenly would mostly hit code. */
static struct bytes pick_target(const struct binary *binary)
{
	GElf_Ehdr header;
	struct section section;
	gelf_getehdr(binary->elf, &header);
	size_t choice = random() % (header.e_shnum + 6);
	if (choice && binary_section_at(binary, choice, &section))
		return binary_section_bytes(binary, &section);
	if (choice % 2)
		return bytes_slice(binary->file, header.e_shoff, UINT64_MAX);
	return bytes_slice(binary->file, 0, header.e_phoff + header.e_phnum * header.e_phentsize);
}

static void damage(const struct binary *binary, uint8_t *copy)
{
	struct bytes target = pick_target(binary);
	for (long hits = 1 + random() % 8; target.size && hits; hits--) {
		size_t at = random() % target.size, run = (size_t)1 << random() % 4;
		int values[] = { 0, 0xff, 0x80, random(), random() };
		memset(copy + (target.at - binary->file.at) + at,
		       values[random() % ARRAY_LEN(values)], MIN(run, target.size - at));
	}
}

static void check_damaged(struct image *image, unsigned seed, unsigned rounds)
{
	const struct binary *binary = &symbols_of(image)->binary;
	CLEANUP(free) uint8_t *copy = xmalloc(binary->file.size);
	for (unsigned round = 0; round < rounds; round++) {
		fprintf(stderr, "\rseed %u", seed + round);
		srandom(seed + round);
		memcpy(copy, binary->file.at, binary->file.size);
		damage(binary, copy);
		size_t size =
			binary->file.size - (random() % 16 ? 0 : random() % binary->file.size);

		unlink("damaged");
		CLEANUP(close) int fd = open("damaged", O_WRONLY | O_CREAT, 0600);
		if (file_write(fd, copy, size, "damaged"))
			abort();
		check_invariants("./damaged");
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	DEINIT(images_deinit) struct images images = { .options.debug_dirs = getenv("DEBUG_DIRS") };
	struct image *image = open_image(&images, argv[2]);
	if (!strcmp(argv[1], "functions"))
		print_functions(image);
	else if (!strcmp(argv[1], "places"))
		print_places(image);
	else if (!strcmp(argv[1], "rows"))
		print_rows_of_functions(image);
	else if (!strcmp(argv[1], "source") && argc == 5)
		print_source(image, argv[3], strtoll(argv[4], NULL, 0));
	else if (!strcmp(argv[1], "damage") && argc == 5)
		check_damaged(image, strtoul(argv[3], NULL, 0), strtoul(argv[4], NULL, 0));
	else
		return 2;
	return 0;
}
