/* src/cmd_dump.c: `ptscope dump`. */
#include <inttypes.h>

#include "analysis/position.h"
#include "src/call_listing.h"
#include "src/listing.h"
#include "src/report.h"
#include "src/session.h"

struct request {
	struct place from;
	enum direction direction;
	uint64_t count;
	bool counts_addresses; /* they stand for instructions, where they are shown */
};

static struct error *read_request(const struct invocation *call, struct index *index,
				  struct request *request)
{
	request->direction = option_value(call, "reverse") ? BACKWARD : FORWARD;
	const char *at = option_value(call, "at") ?: "";
	TRY(position_parse(index, at, position_default_thread(index), &request->from));

	/* The events before a thread's first instruction, and after its last, go with them. */
	uint32_t thread = request->from.thread;
	bool names_no_place = !*at || at[strlen(at) - 1] == ':';
	if (request->direction == FORWARD && request->from.idx == 0 &&
	    request->from.seq == SEQ_INSN)
		request->from = place_first(thread);
	else if (request->direction == BACKWARD &&
		 (request->from.seq == SEQ_INSN || names_no_place) &&
		 (names_no_place ||
		  request->from.idx + 1 >= index_thread(index, thread)->insn_count))
		request->from = place_last(thread);
	return NULL;
}

static struct error *list_steps(struct index *index, struct request request,
				struct listing *listing, uint64_t *gaps)
{
	uint64_t far_idx = request.direction == FORWARD
				   ? index_thread(index, request.from.thread)->insn_count - 1
				   : 0;
	bool more, at_far_end = false;
	struct step step;
	TRY(step_seek(index, request.from, &step, &more));
	while (more && (request.count || at_far_end)) {
		TRY(listing_add(listing, &step));
		if (step_is_insn(&step)) {
			request.count--;
			unsigned alike =
				MIN(steps_alike(index, &step, request.direction), request.count);
			TRY(listing_add_alike(listing, request.direction, alike));
			request.count -= alike;
			step.at.idx += (int64_t)request.direction * alike;
			at_far_end = step.at.idx == far_idx;
		} else {
			*gaps += step.note.is_error;
			request.count -=
				request.counts_addresses && request.count && step.note.is_address;
		}
		if (request.count || at_far_end)
			TRY(step_move(index, &step, request.direction, &more));
	}
	return NULL;
}

static struct error *list_instructions(struct index *index, struct request request,
				       const char *fields, struct table *table)
{
	CLEANUP(listing_destroy) struct listing *listing = NULL;
	TRY(listing_create(index, request.from.thread, fields, table, &listing));
	/* One field is a list, for diff or sort. */
	table->has_header &= table->columns.count > 1 || table->format != FORMAT_TABLE;

	uint64_t gaps = 0;
	request.counts_addresses = !fields;
	TRY(list_steps(index, request, listing, &gaps));
	if (fields && gaps)
		report("instructions are missing in %" PRIu64
		       " place%s; without --fields, each is shown",
		       gaps, gaps == 1 ? "" : "s");
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct request request = { .count = UINT64_MAX };
	TRY(option_count(call, "count", 0, UINT64_MAX, &request.count));
	DEINIT(table_deinit) struct table table;
	TRY(table_init(&table, call));
	CLEANUP(index_close) struct index *index = NULL;
	TRY(session_open(call, call->operands[0], &index));
	session_warn(index);
	TRY(read_request(call, index, &request));

	if (option_value(call, "calls"))
		TRY(list_calls(index, request.from, request.direction, request.count,
			       option_value(call, "fields"), &table));
	else
		TRY(list_instructions(index, request, option_value(call, "fields"), &table));
	return table_finish(&table);
}

const struct command command_dump = {
	.name = "dump",
	.operands = "FILE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "Print the instructions that a thread ran, or its calls",
	.options =
		(const struct command_option[]){
			{ "at", 0, "POS", "Start at [TID:] an index, tsc=N, 12.5ms, 50% or end" },
			{ "count", 'n', "N", "Stop after N instructions or calls" },
			{ "calls", 0, NULL, "Print calls, beginning with the stack at the start" },
			{ "reverse", 'r', NULL,
			  "Go backwards; from the end, unless --at says otherwise" },
			{ "fields", 0, "LIST",
			  "Print just these columns of the SQL table, and no events" },
			TABLE_OPTIONS,
			SESSION_OPTIONS,
			{ 0 },
		},
	.examples = "ptscope dump run.data --at end --reverse --count 50\n"
		    "ptscope dump run.data --at 4412:12.5ms --count 1000\n"
		    "ptscope dump run.data --calls --at 50% --count 100\n"
		    "ptscope dump run.data --fields ip,function --format csv",
	.run = run,
};
