#include "analysis/search.h"

#include <ctype.h>
#include <strings.h>

#include "analysis/call_walk.h"
#include "analysis/entry.h"
#include "base/map.h"
#include "base/number.h"
#include "decode/names/disassembler.h"
#include "decode/names/location.h"
#include "storage/profile.h"

enum { STEPS_BETWEEN_REPORTS = 1 << 10 };

/* How one instruction matches, wherever it runs. */
enum {
	MATCHES = 1,
	IN_FUNCTION = 2,  /* so it matches if flow enters there */
	NAMES_CALLEE = 4, /* a call that matches by its target's name */
};

/* What is known of a block in which something matches. */
struct verdict {
	const char *function; /* of every instruction, or NULL */
	bool only_function;   /* nothing matches but that name */
	uint8_t *flags;	      /* for each instruction */
};

struct search {
	char *pattern;
	bool minds_case;

	bool has_address;
	uint64_t address;
	char *base; /* the function or object that `address` counts from, or NULL */

	struct disassembler *disassembler;
	struct map verdict_by_block;	/* to a position in `verdicts`, plus 1 */
	ARRAY(struct verdict) verdicts; /* the first stands for every block with no match */
};

/* One call of search_find. */
struct scan {
	struct search *search;
	struct index *index;
	uint32_t thread;
	enum direction direction;
	const struct progress *progress;
	uint64_t origin, steps;		   /* for reports */
	const struct function_set *called; /* if the pattern is a whole name */
	uint64_t begin, end;		   /* the instructions in hand */
};

static void parse_address(struct search *search)
{
	const char *plus = strrchr(search->pattern, '+');
	const char *digits = plus ? plus + 1 : search->pattern;
	CLEANUP(free)
	char *hex = xasprintf("%s%s", strncasecmp(digits, "0x", 2) ? "0x" : "", digits);
	search->has_address = parse_count(hex, &search->address);
	search->base = plus ? xstrndup(search->pattern, plus - search->pattern) : NULL;
}

struct search *search_create(const char *pattern)
{
	struct search *search = xcalloc(1, sizeof(*search));
	search->pattern = xstrdup(pattern);
	for (const char *at = pattern; *at; at++)
		search->minds_case |= isupper((unsigned char)*at) != 0;
	parse_address(search);
	search->disassembler = disassembler_create();
	array_add(&search->verdicts, { 0 });
	return search;
}

void search_destroy(struct search *search)
{
	if (!search)
		return;
	array_each(verdict, &search->verdicts)
		free(verdict->flags);
	array_deinit(&search->verdicts);
	map_deinit(&search->verdict_by_block);
	disassembler_destroy(search->disassembler);
	free(search->base);
	free(search->pattern);
	free(search);
}

const char *search_pattern(const struct search *search)
{
	return search->pattern;
}

const char *search_text(const struct search *search, const char *string)
{
	return (search->minds_case ? strstr : strcasestr)(string, search->pattern);
}

static bool is_base(const struct search *search, const char *name)
{
	return name && !(search->minds_case ? strcmp : strcasecmp)(name, search->base);
}

bool search_matches_address(const struct search *search, const struct instruction *insn)
{
	if (!search->has_address || !search->base)
		return search->has_address && insn->ip == search->address;
	struct location at = locate(insn->image, insn->offset);
	return (at.function_offset == search->address && is_base(search, at.function)) ||
	       (at.object_address == search->address && is_base(search, at.object));
}

bool search_matches_note(const struct search *search, const struct note *note)
{
	return search_text(search, note->name) || search_text(search, note->detail);
}

static uint8_t judge_instruction(struct search *search, const struct instruction *insn,
				 const char *function)
{
	uint8_t flags = function && search_text(search, function) ? IN_FUNCTION : 0;
	if (search_matches_address(search, insn))
		return flags | MATCHES;

	struct disassembly shown = disassemble(search->disassembler, insn);
	if (!search_text(search, shown.text))
		return flags;
	bool by_name = insn->class == INSN_CALL && insn->is_direct &&
		       !search_text(search, shown.mnemonic) && search_text(search, shown.operands);
	return flags | (by_name ? NAMES_CALLEE : MATCHES);
}

static size_t judge_block(struct search *search, const struct block *block)
{
	uint8_t flags[MAX_BLOCK_INSNS], all = 0;
	const char *shared = locate(block->image, block->offset).function;
	for (unsigned i = 0; i < block->count; i++) {
		struct instruction insn = block_instruction(block, i);
		const char *function = locate(insn.image, insn.offset).function;
		shared = function == shared ? shared : NULL;
		flags[i] = judge_instruction(search, &insn, function);
		all |= flags[i];
	}
	if (!all)
		return 0;

	uint8_t *kept = memcpy(xmalloc(block->count), flags, block->count);
	array_add(&search->verdicts, { shared, shared && all == IN_FUNCTION, kept });
	return search->verdicts.count - 1;
}

static struct verdict verdict_of(struct search *search, const struct block *block)
{
	uint64_t known = map_get(&search->verdict_by_block, block->id);
	if (unlikely(!known)) {
		known = judge_block(search, block) + 1;
		map_put(&search->verdict_by_block, block->id, known);
	}
	return search->verdicts.at[known - 1];
}

/* The same as enters_function, but without looking up names while flow stays in `function`. */
static struct error *enters_at(const struct scan *scan, uint64_t idx, const char *function,
			       bool *enters)
{
	struct run before;
	if (idx && function) {
		TRY(run_at(scan->index, scan->thread, idx - 1, &before));
		*enters = false;
		if (verdict_of(scan->search, before.block).function == function &&
		    (idx < before.first_idx + before.count ||
		     !class_leaves_function(before.block->class)))
			return NULL;
	}
	return enters_function(scan->index, scan->thread, idx, enters);
}

/* A call and the entry after it would be two stops for one name, so the call gives way. */
static struct error *callee_matches(const struct scan *scan, uint64_t call_idx, bool *matches)
{
	*matches = false;
	if (call_idx + 1 == index_thread(scan->index, scan->thread)->insn_count)
		return NULL;
	struct run callee;
	TRY(run_at(scan->index, scan->thread, call_idx + 1, &callee));
	const uint8_t *flags = verdict_of(scan->search, callee.block).flags;
	*matches = flags && flags[call_idx + 1 - callee.first_idx] & IN_FUNCTION;
	return NULL;
}

static struct error *confirm(const struct scan *scan, uint64_t idx, uint8_t flags,
			     const char *function, bool *found)
{
	*found = flags & MATCHES;
	if (!*found && flags & IN_FUNCTION)
		TRY(enters_at(scan, idx, function, found));
	if (!*found && flags & NAMES_CALLEE) {
		bool gives_way;
		TRY(callee_matches(scan, idx, &gives_way));
		*found = !gives_way;
	}
	return NULL;
}

static struct error *scan_run(const struct scan *scan, struct run run, uint64_t *out, bool *found)
{
	struct verdict verdict = verdict_of(scan->search, run.block);
	if (likely(!verdict.flags))
		return NULL;

	unsigned count = verdict.only_function ? 1 : run.count;
	for (unsigned n = 0; n < count && !*found; n++) {
		unsigned i = scan->direction == FORWARD ? n : count - 1 - n;
		*out = run.first_idx + i;
		if (*out >= scan->begin && *out < scan->end)
			TRY(confirm(scan, *out, verdict.flags[i], verdict.function, found));
	}
	return NULL;
}

static struct error *report(struct scan *scan, uint64_t idx)
{
	if (likely(scan->steps++ % STEPS_BETWEEN_REPORTS))
		return NULL;
	uint64_t count = index_thread(scan->index, scan->thread)->insn_count;
	uint64_t origin = MIN(scan->origin, count);
	if (scan->direction == FORWARD)
		return progress_report(scan->progress, idx - origin, count - origin);
	return progress_report(scan->progress, origin - idx, origin);
}

/* Go through the instructions that lie strictly between two places. */
static struct error *scan_between(struct scan *scan, struct place after, struct place before,
				  uint64_t *out, bool *found)
{
	scan->end = MIN(before.idx, index_thread(scan->index, scan->thread)->insn_count);
	scan->begin = MIN(after.idx + (after.seq == SEQ_INSN), scan->end);

	bool is_forward = scan->direction == FORWARD;
	for (uint64_t low = scan->begin, high = scan->end; !*found;) {
		TRY(report(scan, is_forward ? MIN(low, high) : MAX(low, high)));
		if (low >= high)
			break;

		struct run run;
		TRY(run_at(scan->index, scan->thread, is_forward ? low : high - 1, &run));
		if (is_forward)
			low = run.first_idx + run.count;
		else
			high = run.first_idx;
		TRY(scan_run(scan, run, out, found));
	}
	return NULL;
}

/* Functions have these names too, but whoever types one means the instruction. */
static bool is_mnemonic(const char *word)
{
	static const char *const mnemonics[] = {
		"add",	 "call",  "cmp",    "cpuid", "dec",	"div",	"enter", "fabs", "inc",
		"leave", "lock",  "loop",   "mul",   "neg",	"nop",	"pause", "pop",	 "prefetch",
		"push",	 "rdtsc", "rdtscp", "sub",   "syscall", "test", "wait",	 "xchg",
	};
	for (size_t i = 0; i < ARRAY_LEN(mnemonics); i++)
		if (!strcmp(mnemonics[i], word))
			return true;
	return false;
}

static struct error *find_called(const struct search *search, struct index *index,
				 struct function_set *out)
{
	bool is_start = search->base && search->has_address && !search->address;
	const char *name = is_start ? search->base : search->pattern;
	if (is_mnemonic(search->pattern))
		return NULL;
	struct function_rows functions;
	TRY(profile_functions(index, &functions));
	for (uint32_t i = 0; i < functions.count; i++)
		if (!(search->minds_case ? strcmp : strcasecmp)(functions.rows[i].name, name))
			array_add(&out->numbers, i);
	return NULL;
}

static struct error *find_call(const struct scan *scan, struct place from, struct place *out,
			       bool *found)
{
	uint64_t after = MIN(from.idx, INT64_MAX - 1) + (from.seq == SEQ_INSN);
	struct call_search search =
		scan->direction == FORWARD ? call_search_in(scan->thread, after, INT64_MAX, FORWARD)
					   : call_search_in(scan->thread, 0, from.idx, BACKWARD);
	search.progress = scan->progress;
	struct call call;
	TRY(call_find_of(scan->index, search, scan->called, &call, found));
	if (*found)
		*out = place_of_insn(scan->thread, call.first_idx);
	return NULL;
}

static struct error *find_call_or_note(struct scan *scan, struct place from, struct place *out,
				       bool *found)
{
	TRY(find_call(scan, from, out, found));
	for (struct note note = { .at = from };;) {
		bool has_note;
		TRY(note_find(scan->index, &(struct note_filter){ 0 }, note.at, scan->direction,
			      &note, &has_note));
		if (!has_note || (*found && place_compare(note.at, *out) == scan->direction))
			return NULL;
		TRY(report(scan, note.at.idx));
		if (search_matches_note(scan->search, &note)) {
			*out = note.at;
			*found = true;
			return NULL;
		}
	}
}

struct error *search_find(struct search *search, struct index *index, struct place from,
			  enum direction direction, const struct progress *progress,
			  struct place *out, bool *found)
{
	struct scan scan = { search, index, from.thread, direction, progress, .origin = from.idx };
	const struct place end = (direction == FORWARD ? place_last : place_first)(from.thread);
	*found = false;

	DEINIT(function_set_deinit) struct function_set called = { 0 };
	TRY(find_called(search, index, &called));
	if (called.numbers.count) {
		scan.called = &called;
		return find_call_or_note(&scan, from, out, found);
	}

	/* Each round takes the instructions up to the next note, and then that note. */
	for (bool has_note = true; has_note && !*found;) {
		struct note note;
		TRY(note_find(index, &(struct note_filter){ 0 }, from, direction, &note,
			      &has_note));
		struct place to = has_note ? note.at : end;

		uint64_t idx = 0;
		if (direction == FORWARD)
			TRY(scan_between(&scan, from, to, &idx, found));
		else
			TRY(scan_between(&scan, to, from, &idx, found));
		from = *found ? place_of_insn(from.thread, idx) : to;
		*found = *found || (has_note && search_matches_note(search, &note));
	}
	if (*found)
		*out = from;
	return NULL;
}
