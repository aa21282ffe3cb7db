#include "decode/load/lldb_bundle.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <libgen.h>
#include <limits.h>

#include "base/number.h"
#include "base/text.h"

DEFINE_CLEANUP(json_t *, json_decref)

struct bundle {
	struct loose *loose;
	const char *folder;
	bool is_per_cpu;
	struct map listed; /* CPUs and tids */

	/* Of the process being read. */
	uint64_t pid;
	const char *program;
};

enum need { OPTIONAL, REQUIRED };

static struct bytes without_byte_order_mark(struct bytes file)
{
	if (file.size >= 3 && !memcmp(file.at, "\xef\xbb\xbf", 3))
		bytes_skip(&file, 3);
	return file;
}

bool lldb_bundle_is(struct bytes file)
{
	for (file = without_byte_order_mark(file); file.size && isspace(*file.at);)
		bytes_skip(&file, 1);
	return file.size && *file.at == '{';
}

/* LLDB writes unsigned 64-bit numbers, and jansson refuses those over INT64_MAX. */
static void quote_long_numbers(const char *json, struct text *out)
{
	enum { DIGITS_OF_INT64_MAX = 19 };
	for (bool in_string = false; *json;) {
		size_t digits = in_string ? 0 : strspn(json, "0123456789");
		size_t size = digits ?: *json == '\\' && json[1] ? 2 : 1;
		const char *quote = digits >= DIGITS_OF_INT64_MAX ? "\"" : "";
		in_string ^= *json == '"';
		text_printf(out, "%s%.*s%s", quote, (int)size, json, quote);
		json += size;
	}
}

static struct error *parse(struct bytes file, json_t **out)
{
	file = without_byte_order_mark(file);
	CLEANUP(free) char *json = xstrndup((const char *)file.at, file.size);
	DEINIT(text_deinit) struct text quoted = { 0 };
	quote_long_numbers(json, &quoted);
	json_error_t problem;
	*out = json_loads(text_string(&quoted), JSON_REJECT_DUPLICATES, &problem);
	return *out ? NULL : error_new(ERROR_FAILED, "line %d: %s", problem.line, problem.text);
}

/* LLDB writes null for what is absent. */
static const json_t *member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_null(value) ? NULL : value;
}

static struct error *absent(const char *key, enum need need)
{
	return need == REQUIRED ? error_new(ERROR_FAILED, "\"%s\" is missing", key) : NULL;
}

/* The getters leave *out alone if the member is absent. */
static struct error *get_number(const json_t *object, const char *key, enum need need,
				uint64_t most, uint64_t *out)
{
	const json_t *value = member(object, key);
	if (!value)
		return absent(key, need);
	*out = json_integer_value(value);
	bool is_number = json_is_string(value) ? parse_count(json_string_value(value), out)
					       : json_is_integer(value) && *out <= INT64_MAX;
	if (is_number && *out <= most)
		return NULL;
	return error_new(ERROR_FAILED, "\"%s\" is not a whole number from 0 to %" PRIu64, key,
			 most);
}

static struct error *get_string(const json_t *object, const char *key, enum need need,
				const char **out)
{
	const json_t *value = member(object, key);
	if (!value)
		return absent(key, need);
	if (!json_is_string(value) || json_string_length(value) >= PATH_MAX)
		return error_new(ERROR_FAILED, "\"%s\" is %s", key,
				 json_is_string(value) ? "too long" : "not a string");
	*out = json_string_value(value);
	return NULL;
}

static char *resolve(const struct bundle *bundle, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", bundle->folder, path);
}

static struct error *get_file(const struct bundle *bundle, const json_t *object, const char *key,
			      struct mapped_file *out)
{
	const char *name = "";
	TRY(get_string(object, key, REQUIRED, &name));
	CLEANUP(free) char *path = resolve(bundle, name);
	return error_hint(mapped_file_init(out, path),
			  "copy the bundle's whole folder; its paths start from the JSON file");
}

typedef struct error *(*object_reader)(struct bundle *bundle, const json_t *object);

static struct error *read_object(struct bundle *bundle, const json_t *value, object_reader read)
{
	return json_is_object(value) ? read(bundle, value)
				     : error_new(ERROR_FAILED, "it is not an object");
}

static struct error *read_member(struct bundle *bundle, const json_t *object, const char *key,
				 enum need need, object_reader read)
{
	const json_t *value = member(object, key);
	return value ? error_context(read_object(bundle, value, read), "%s", key)
		     : absent(key, need);
}

static struct error *read_each(struct bundle *bundle, const json_t *object, const char *key,
			       object_reader read)
{
	const json_t *list = member(object, key);
	if (list && !json_is_array(list))
		return error_new(ERROR_FAILED, "\"%s\" is not a list", key);
	for (size_t i = 0; i < json_array_size(list); i++)
		TRY(error_context(read_object(bundle, json_array_get(list, i), read), "%s[%zu]",
				  key, i));
	return NULL;
}

static struct error *read_cpu_info(struct bundle *bundle, const json_t *info)
{
	uint64_t family = 0, model = 0, stepping = 0;
	const char *vendor = "";
	TRY(get_string(info, "vendor", REQUIRED, &vendor));
	TRY(get_number(info, "family", REQUIRED, UINT16_MAX, &family));
	TRY(get_number(info, "model", REQUIRED, UINT8_MAX, &model));
	TRY(get_number(info, "stepping", REQUIRED, UINT8_MAX, &stepping));
	if (strcasestr(vendor, "Intel"))
		bundle->loose->pt.cpu = (struct pt_cpu){ pcv_intel, family, model, stepping };
	else
		array_add(&bundle->loose->warnings,
			  xstrdup("the CPU's vendor is not Intel, so no errata are allowed for"));
	return NULL;
}

static struct error *read_clock(struct bundle *bundle, const json_t *clock)
{
	struct perf_time_conv *time = &bundle->loose->time;
	TRY(get_number(clock, "timeMult", REQUIRED, UINT32_MAX, &time->mult));
	TRY(get_number(clock, "timeShift", REQUIRED, 63, &time->shift));
	return get_number(clock, "timeZero", REQUIRED, UINT64_MAX, &time->zero);
}

static struct error *list_once(struct bundle *bundle, bool is_cpu, uint64_t id)
{
	if (map_get(&bundle->listed, 2 * id + is_cpu))
		return error_new(ERROR_FAILED, "%s %" PRIu64 " is listed twice",
				 is_cpu ? "CPU" : "thread", id);
	map_put(&bundle->listed, 2 * id + is_cpu, true);
	return NULL;
}

static struct error *read_cpu(struct bundle *bundle, const json_t *cpu)
{
	uint64_t id = 0;
	TRY(get_number(cpu, "id", REQUIRED, INT32_MAX, &id));
	TRY(list_once(bundle, true, id));
	struct loose_trace *trace = array_add(&bundle->loose->traces, { .cpu = id, .tid = -1 });
	TRY(get_file(bundle, cpu, "iptTrace", &trace->packets));
	return get_file(bundle, cpu, "contextSwitchTrace", &trace->switches);
}

static struct error *read_thread(struct bundle *bundle, const json_t *thread)
{
	uint64_t tid = 0;
	TRY(get_number(thread, "tid", REQUIRED, INT32_MAX, &tid));
	TRY(list_once(bundle, false, tid));
	array_add(&bundle->loose->threads,
		  { { bundle->pid, tid }, xstrdup(bundle->program ?: "") });
	if (!member(thread, "iptTrace"))
		return NULL;
	if (bundle->is_per_cpu)
		return error_new(ERROR_FAILED, "it has an \"iptTrace\", but so do the \"cpus\"");
	struct loose_trace *trace = array_add(&bundle->loose->traces, { .cpu = -1, .tid = tid });
	return get_file(bundle, thread, "iptTrace", &trace->packets);
}

static struct error *parse_uuid(const char *uuid, struct build_id *out)
{
	enum { CRC_SIZE = 4 };
	*out = build_id_parse(uuid);
	if (uuid[strspn(uuid, "0-")] && !out->size)
		return error_new(ERROR_FAILED, "\"uuid\" is not pairs of hex digits");
	/* LLDB gives a file without a build id a UUID of its own making. */
	if (out->size <= CRC_SIZE)
		*out = (struct build_id){ 0 };
	return NULL;
}

static void map_module(struct bundle *bundle, int32_t pid, struct image *image,
		       enum loose_base kind, uint64_t base)
{
	CLEANUP(error_destroy)
	struct error *err = loose_map_elf(bundle->loose, pid, image, kind, base);
	if (err)
		array_add(&bundle->loose->warnings,
			  xasprintf("no code for %s, at 0x%" PRIx64 ": %s", image->path, base,
				    err->message));
}

static struct error *read_module(struct bundle *bundle, const json_t *module)
{
	const char *path = "", *file = NULL, *uuid = "";
	uint64_t address = 0;
	struct build_id build_id = { 0 };
	TRY(get_string(module, "systemPath", REQUIRED, &path));
	TRY(get_string(module, "file", OPTIONAL, &file));
	TRY(get_number(module, "loadAddress", REQUIRED, UINT64_MAX, &address));
	TRY(get_string(module, "uuid", OPTIONAL, &uuid));
	TRY(parse_uuid(uuid, &build_id));

	/* Without a file in the bundle, an absolute path is searched for like any recording's. */
	CLEANUP(free) char *local = file || *path != '/' ? resolve(bundle, file ?: path) : NULL;
	struct image *image = loose_image(bundle->loose, path, local, &build_id);
	bundle->program = bundle->program ?: image_name(image);
	map_module(bundle, bundle->pid, image, BASE_OF_FILE, address);
	return NULL;
}

static struct error *read_process(struct bundle *bundle, const json_t *process)
{
	bundle->program = NULL;
	TRY(get_number(process, "pid", REQUIRED, INT32_MAX, &bundle->pid));
	TRY(read_each(bundle, process, "modules", read_module));
	return read_each(bundle, process, "threads", read_thread);
}

static struct error *read_kernel(struct bundle *bundle, const json_t *kernel)
{
	const char *file = "";
	uint64_t address = 0xffffffff81000000; /* LLDB's default: _text without KASLR */
	TRY(get_string(kernel, "file", REQUIRED, &file));
	TRY(get_number(kernel, "loadAddress", OPTIONAL, UINT64_MAX, &address));
	if (!bundle->is_per_cpu || bundle->loose->threads.count)
		return error_new(ERROR_FAILED, "it needs \"cpus\", and no \"processes\"");
	CLEANUP(free) char *local = resolve(bundle, file);
	map_module(bundle, -1, loose_image(bundle->loose, file, local, &(struct build_id){ 0 }),
		   BASE_OF_CODE, address);
	return NULL;
}

static struct error *read_bundle(struct bundle *bundle, const json_t *root)
{
	if (strcmp(json_string_value(member(root, "type")) ?: "", "intel-pt"))
		return error_new(ERROR_FAILED, "it is JSON, but its \"type\" is not \"intel-pt\"");
	bundle->is_per_cpu = json_array_size(member(root, "cpus"));
	TRY(read_member(bundle, root, "cpuInfo", REQUIRED, read_cpu_info));
	TRY(read_member(bundle, root, "tscPerfZeroConversion",
			bundle->is_per_cpu ? REQUIRED : OPTIONAL, read_clock));
	TRY(read_each(bundle, root, "cpus", read_cpu));
	TRY(read_each(bundle, root, "processes", read_process));
	TRY(read_member(bundle, root, "kernel", OPTIONAL, read_kernel));
	return bundle->loose->traces.count ? NULL
					   : error_new(ERROR_FAILED, "it names no \"iptTrace\"");
}

struct error *lldb_bundle_read(struct bytes json, const char *path, struct loose *out)
{
	CLEANUP(free) char *whole = realpath(path, NULL) ?: xstrdup(path);
	struct bundle bundle = { .loose = out, .folder = dirname(whole) };
	CLEANUP(json_decref) json_t *root = NULL;
	struct error *err = parse(json, &root) ?: read_bundle(&bundle, root);
	map_deinit(&bundle.listed);
	return error_hint(err, "LLDB's 'trace schema intel-pt' describes a bundle's trace.json");
}
