#include "src/raw_trace.h"

#include <inttypes.h>

#include "base/cache.h"
#include "base/number.h"
#include "decode/format/packets.h"
#include "decode/load/loose.h"
#include "decode/load/spool.h"
#include "decode/trace/stream.h"

/* Packets do not say whose they are. */
enum { RAW_TID = 1 };

bool raw_trace_is_described(const struct invocation *call)
{
	static const struct command_option options[] = { RAW_TRACE_OPTIONS };
	for (size_t i = 0; i < ARRAY_LEN(options); i++)
		if (option_value(call, options[i].name))
			return true;
	return false;
}

/* If a number follows the last `separator`, cut both off. A file's name can hold one too. */
static bool take_last_number(char *text, char separator, uint64_t *out)
{
	char *last = strrchr(text, separator);
	if (!last || !parse_count(last + 1, out))
		return false;
	*last = '\0';
	return true;
}

static struct image *image_of(struct loose *loose, const char *file)
{
	CLEANUP(free) char *whole = realpath(file, NULL);
	return loose_image(loose, whole ?: file, file, &(struct build_id){ 0 });
}

static struct error *read_elf(struct loose *loose, char *text)
{
	uint64_t base = 0;
	take_last_number(text, ':', &base);
	return error_hint(loose_map_elf(loose, RAW_TID, image_of(loose, text),
					base ? BASE_OF_FILE : BASE_AS_LINKED, base),
			  "give FILE or FILE:0x555555554000; bare code takes --raw FILE:ADDRESS");
}

static void take_file_range(char *text, uint64_t *from, uint64_t *to)
{
	char *range = strrchr(text, ':');
	if (!range)
		return;
	CLEANUP(free) char *first = xstrdup(range + 1);
	uint64_t end = *to;
	take_last_number(first, '-', &end);
	if (parse_count(first, from)) {
		*to = end;
		*range = '\0';
	}
}

static struct error *read_raw(struct loose *loose, char *text)
{
	uint64_t address, from = 0, to = UINT64_MAX;
	if (!take_last_number(text, ':', &address))
		return error_hint(error_new(ERROR_USAGE, "it has no address"),
				  "write it like code.bin:0x401000");
	take_file_range(text, &from, &to);
	struct image *image = image_of(loose, text);
	to = MIN(to, image_bytes(image).size);
	if (image->problem)
		return error_new(ERROR_FAILED, "%s", image->problem);
	if (from >= to)
		return error_new(ERROR_FAILED, "that part of the file is empty");
	array_add(&loose->mappings, { { RAW_TID, RAW_TID, address, to - from, from }, image });
	return NULL;
}

static struct error *read_cpu(struct loose *loose, char *text)
{
	uint64_t numbers[3] = { 0 };
	size_t count = 0;
	bool is_none = !strcasecmp(text, "none"), is_sound = true;
	for (const char *word; !is_none && is_sound && (word = strsep(&text, "/")); count++)
		is_sound = count < ARRAY_LEN(numbers) && parse_count(word, &numbers[count]) &&
			   numbers[count] <= UINT8_MAX;
	if (!is_sound || count == 1)
		return error_hint(error_new(ERROR_USAGE, "it is not FAMILY/MODEL[/STEPPING]"),
				  "write it like 6/85/4, from /proc/cpuinfo where it was traced");
	loose->pt.cpu = (struct pt_cpu){ numbers[0] ? pcv_intel : pcv_unknown, numbers[0],
					 numbers[1], numbers[2] };
	return NULL;
}

static struct error *read_filter(struct loose *loose, char *text)
{
	uint64_t first, last;
	if (!take_last_number(text, '-', &last) || !parse_count(text, &first) || first > last)
		return error_hint(error_new(ERROR_USAGE, "it is not a range of addresses"),
				  "write it like 0x401000-0x401fff");
	if (!address_filter_add(&loose->pt.addr_filter, first, last))
		return error_new(ERROR_USAGE, "a CPU has at most four ranges");
	text_printf(&loose->filters, "%s0x%" PRIx64 "-0x%" PRIx64, loose->filters.length ? " " : "",
		    first, last);
	return NULL;
}

static struct error *read_in_order(const struct invocation *call, struct loose *loose)
{
	static const struct {
		const char *name;
		struct error *(*read)(struct loose *loose, char *text);
	} readers[] = {
		{ "elf", read_elf },
		{ "raw", read_raw },
		{ "cpu", read_cpu },
		{ "filter", read_filter },
	};
	array_each(given, &call->options) {
		CLEANUP(free) char *text = xstrdup(given->value);
		for (size_t i = 0; i < ARRAY_LEN(readers); i++)
			if (!strcmp(given->option->name, readers[i].name))
				TRY(error_context(readers[i].read(loose, text), "--%s %s",
						  readers[i].name, given->value));
	}
	return NULL;
}

static struct error *read_timing(const struct invocation *call, struct loose *loose)
{
	enum { SHIFT = 28, LEAST_HZ = 100000000 };
	uint64_t mtc = 0, ratio = 0, eax = 0, ebx = 0, hz = 0;
	TRY(option_count(call, "mtc-freq", 0, 15, &mtc));
	TRY(option_count(call, "nom-freq", 0, UINT8_MAX, &ratio));
	TRY(option_count(call, "cpuid-0x15.eax", 0, UINT32_MAX, &eax));
	TRY(option_count(call, "cpuid-0x15.ebx", 0, UINT32_MAX, &ebx));
	TRY(option_count(call, "tsc-hz", LEAST_HZ, 1000ull * LEAST_HZ, &hz));
	loose->pt.mtc_freq = mtc;
	loose->pt.nom_freq = ratio;
	loose->pt.cpuid_0x15_eax = eax;
	loose->pt.cpuid_0x15_ebx = ebx;
	if (hz)
		loose->time = (struct perf_time_conv){ SHIFT, (1000000000ull << SHIFT) / hz };
	return NULL;
}

static struct error *read_packets(struct loose *loose, const char *path)
{
	CLEANUP(free) char *spooled = NULL;
	if (spool_is_needed(path))
		TRY(spool_read(path, &spooled));
	struct loose_trace *trace = array_add(&loose->traces, { .cpu = -1, .tid = RAW_TID });
	TRY(mapped_file_init(&trace->packets, spooled ?: path));
	struct bytes packets = trace->packets.bytes;
	bool is_perf_data = packets.size >= strlen(PERF_MAGIC) &&
			    !memcmp(packets.at, PERF_MAGIC, strlen(PERF_MAGIC));
	if (!is_perf_data && find_psb(packets) < packets.size)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "'%s' is not raw Intel PT: %s", path,
				    is_perf_data ? "it is perf.data" : "it has no PSB packet"),
			  "for a recording or an LLDB bundle, leave out the options for raw PT");
}

struct error *raw_trace_convert(const struct invocation *call, const char *path, char **out)
{
	DEINIT(loose_deinit) struct loose loose = { .embeds_images = true };
	TRY(read_timing(call, &loose));
	TRY(read_in_order(call, &loose));
	TRY(read_packets(&loose, path));
	if (!loose.mappings.count)
		return error_hint(
			error_new(ERROR_USAGE, "raw PT cannot be decoded without its code"),
			"name it with --elf FILE[:BASE] or --raw FILE:ADDRESS");
	array_add(&loose.threads,
		  { { RAW_TID, RAW_TID }, xstrdup(image_name(loose.mappings.at[0].image)) });

	CLEANUP(free)
	char *name =
		xasprintf("%016" PRIx64 "-" PACKAGE_VERSION ".data", loose_fingerprint(&loose));
	DEINIT(mapped_file_deinit) struct mapped_file converted = { 0 };
	TRY(cache_map(name, CACHE_ANY_SIZE, loose_write, &loose, &converted));
	CLEANUP(free) char *entry = cache_path(name);
	if (access(entry, R_OK))
		return error_hint(
			error_new(ERROR_FAILED, "cannot write '%s'", entry),
			"set XDG_CACHE_HOME to a folder that you can write and that has room");
	*out = TAKE(entry);
	return NULL;
}
