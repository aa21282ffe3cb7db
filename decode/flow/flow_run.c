/* decode/flow/flow_run.c: the part of the log that takes instructions and branches. */
#include "decode/flow/flow_log.h"
#include "decode/flow/site.h"

void flow_log_run(struct flow_log *log, const struct block *block, unsigned count)
{
	bool is_whole = count == block->count;
	if (log->wants & FLOW_RUNS)
		array_add(&log->flow->runs,
			  { block, log->count, count, is_whole ? block->class : INSN_OTHER });
	if (log->wants & FLOW_COVERAGE)
		coverage_add(log->coverage, block, count, log->coverage_sign);
	log->count += count;
	log->in_gap = false;
	log->departed = is_whole ? block : NULL;
}

static void add_transfer(struct flow_log *log, enum transfer_kind kind, uint64_t back_ip,
			 struct site to)
{
	array_add(&log->flow->transfers, { log->count, kind, log->tsc, back_ip, to });
}

void flow_log_transfer(struct flow_log *log, enum transfer_kind kind, uint64_t back_ip,
		       const uint64_t *to)
{
	if (log->wants & FLOW_TRANSFERS)
		add_transfer(log, kind, back_ip,
			     to ? site_at(&log->code, *to) : (struct site){ 0 });
}

static void follow_branch(struct flow_log *log, const struct block *from, uint64_t ip)
{
	if (log->wants & FLOW_RUNS)
		flow_run_set_way(array_last(&log->flow->runs), ip == from->target);
	if (!(log->wants & FLOW_TRANSFERS))
		return;
	struct site to = site_at(&log->code, ip);
	if (is_transfer(from->exit, &from->site, &to))
		add_transfer(log, from->exit,
			     from->exit == TRANSFER_CALL || from->exit == TRANSFER_ENTER
				     ? block_end(from)
				     : 0,
			     to);
}

void flow_log_arrive(struct flow_log *log, uint64_t ip)
{
	if (log->departed)
		follow_branch(log, TAKE(log->departed), ip);
	if (unlikely(log->must_find_owner) && is_kernel_address(ip))
		flow_log_find_owner(log, true);
	log->must_find_owner = false;
	if (unlikely(log->must_resume) && code_at(&log->code, ip).size) {
		flow_log_transfer(log, TRANSFER_RESUME, 0, &ip);
		log->must_resume = false;
	}
}
