/* tests/synth_cpu.c: a CPU that writes PT, and can run the toy program by chance.
 *
 * It reads instructions with Capstone, so that its truth owes nothing to libipt's decoders.
 */
#include "tests/synth_private.h"
#include "tests/unit.h"

enum {
	TNT_BITS = 6,
	LONG_TNT_BITS = 47,
	RETURNS_KEPT = 64,
	TICKS_PER_TSC = 40,
	SYSCALL_TICKS = 500
};

static bool one_in(struct synth *synth, unsigned odds)
{
	return rand_r(&synth->seed) % odds == 0;
}

void synth_bytes(struct synth *synth, const void *bytes, size_t size)
{
	text_add_bytes(&synth->stream->unwritten, bytes, size);
	synth->stream->size += size;
}

static void encode(struct synth *synth, struct pt_packet packet)
{
	uint8_t bytes[32];
	synth_bytes(synth, bytes, packets_encode(bytes, sizeof(bytes), &packet, 1));
}

static void count_cycles(struct synth *synth, uint64_t tsc)
{
	struct synth_stream *stream = synth->stream;
	if (synth->has_cyc && stream->cyc_tsc && tsc > stream->cyc_tsc) {
		encode(synth, PACKET(cyc, .cyc = { tsc - stream->cyc_tsc }));
		stream->cyc_tsc = tsc;
	}
}

void synth_flush_branches(struct synth *synth)
{
	struct pt_packet_tnt *branches = &synth->stream->branches;
	if (!branches->bit_size)
		return;
	count_cycles(synth, synth->tsc);
	encode(synth, (struct pt_packet){ branches->bit_size > TNT_BITS ? ppt_tnt_64 : ppt_tnt_8,
					  .payload.tnt = *branches });
	*branches = (struct pt_packet_tnt){ 0 };
}

void synth_packet(struct synth *synth, struct pt_packet packet)
{
	synth_flush_branches(synth);
	encode(synth, packet);
}

void synth_branch(struct synth *synth, bool taken)
{
	struct pt_packet_tnt *branches = &synth->stream->branches;
	branches->payload = branches->payload << 1 | taken;
	if (++branches->bit_size == LONG_TNT_BITS ||
	    (branches->bit_size == TNT_BITS && !(synth->has_cyc && synth->stream->size % 8 == 0)))
		synth_flush_branches(synth);
}

static void encode_ip(struct synth *synth, enum pt_packet_type type, uint64_t ip)
{
	uint64_t changed = ip ^ synth->stream->last_ip;
	enum pt_ip_compression form = changed >> 32 || !synth->stream->last_ip ? pt_ipc_sext_48
				      : changed >> 16			       ? pt_ipc_update_32
									       : pt_ipc_update_16;
	synth->stream->last_ip = ip;
	encode(synth, (struct pt_packet){ type, .payload.ip = { form, ip } });
}

void synth_ip_packet(struct synth *synth, enum pt_packet_type type, uint64_t ip)
{
	synth_flush_branches(synth);
	count_cycles(synth, synth->tsc);
	encode_ip(synth, type, ip);
}

void synth_time(struct synth *synth)
{
	if (synth->is_untimed)
		return;
	synth_packet(synth, PACKET(tsc, .tsc = { synth->tsc }));
	if (synth->has_cyc)
		encode(synth, PACKET(tma, .tma = { (uint16_t)(synth->tsc / SYNTH_TICKS_PER_CTC),
						   synth->tsc % SYNTH_TICKS_PER_CTC }));
	synth->stream->stamped_tsc = synth->stream->cyc_tsc = synth->tsc;
}

void synth_psb(struct synth *synth, const uint64_t *ip)
{
	struct synth_stream *stream = synth->stream;
	synth_flush_branches(synth);
	stream->psb_at = stream->size;
	stream->last_ip = stream->returns.count = 0;
	stream->is_tracing = ip;
	encode(synth, PACKET(psb));
	synth_time(synth);
	if (synth->has_cyc)
		encode(synth, PACKET(cbr, .cbr = { SYNTH_CORE_RATIO }));
	if (ip) {
		encode(synth, PACKET_MODE(ptem_64bit));
		encode_ip(synth, ppt_fup, *ip);
	}
	encode(synth, PACKET(psbend));
}

static bool psb_is_due(const struct synth *synth)
{
	return !synth->stream->size ||
	       synth->stream->size - synth->stream->psb_at >= synth->psb_period;
}

void synth_enable(struct synth *synth, uint64_t ip)
{
	if (psb_is_due(synth))
		synth_psb(synth, NULL);
	else
		synth_time(synth);
	synth_packet(synth, PACKET_MODE(ptem_64bit));
	synth_ip_packet(synth, ppt_tip_pge, ip);
	synth->stream->is_tracing = true;
}

void synth_disable(struct synth *synth)
{
	synth_packet(synth, PACKET(tip_pgd));
	synth->stream->is_tracing = false;
}

/* An instruction takes a tick. MTC packets do not wait for the branches before them. */
static void pass_time(struct synth *synth)
{
	uint64_t tsc = ++synth->tsc;
	if (!synth->has_cyc && tsc - synth->stream->stamped_tsc >= TICKS_PER_TSC) {
		synth_time(synth);
	} else if (synth->has_cyc && tsc % (SYNTH_TICKS_PER_CTC << SYNTH_MTC_PERIOD) == 0) {
		count_cycles(synth, tsc);
		encode(synth, PACKET(mtc, .mtc = { (uint8_t)(tsc / SYNTH_TICKS_PER_CTC >>
							     SYNTH_MTC_PERIOD) }));
	}
}

static uint64_t do_call(struct synth *synth, const cs_insn *insn)
{
	static const char *const callees[] = { "parse", "compute", "leaf" };
	struct synth_stream *stream = synth->stream;
	array_add(&synth->thread->stack, insn->address + insn->size);
	if (stream->returns.count == RETURNS_KEPT)
		stream->returns.count = 0;
	array_add(&stream->returns, insn->address + insn->size);

	uint64_t target = strtoull(insn->op_str, NULL, 0);
	if (!target) {
		target = synth_address(synth, callees[rand_r(&synth->seed) % ARRAY_LEN(callees)]);
		synth_ip_packet(synth, ppt_tip, target);
	}
	return target;
}

static uint64_t do_return(struct synth *synth)
{
	struct synth_stream *stream = synth->stream;
	struct synth_thread *thread = synth->thread;
	uint64_t target = thread->stack.count ? thread->stack.at[--thread->stack.count]
					      : synth_address(synth, "after_parse");
	if (stream->returns.count && stream->returns.at[--stream->returns.count] == target) {
		synth_branch(synth, true);
	} else {
		stream->returns.count = 0;
		synth_ip_packet(synth, ppt_tip, target);
	}
	return target;
}

static uint64_t execute(struct synth *synth, const cs_insn *insn)
{
	uint64_t next = insn->address + insn->size, target = strtoull(insn->op_str, NULL, 0);
	if (insn->id == X86_INS_CALL)
		return do_call(synth, insn);
	if (insn->id == X86_INS_RET)
		return do_return(synth);
	if (insn->id == X86_INS_JMP)
		return target;

	if (insn->id == X86_INS_SYSCALL) {
		synth_disable(synth);
		synth->tsc += SYSCALL_TICKS;
	} else if (insn->mnemonic[0] == 'j') {
		/* Loops go round a few times. */
		bool taken = target < next ? !one_in(synth, 4) : one_in(synth, 2);
		synth_branch(synth, taken);
		return taken ? target : next;
	}
	return next;
}

void synth_run(struct synth *synth, uint64_t count)
{
	struct synth_thread *thread = synth->thread;
	cs_insn *insn = cs_malloc(synth->capstone);
	while (count--) {
		if (!synth->stream->is_tracing)
			synth_enable(synth, thread->ip);
		else if (psb_is_due(synth))
			synth_psb(synth, &thread->ip);
		else
			pass_time(synth);

		struct bytes code = synth_code_at(synth, thread->ip);
		uint64_t ip = *array_add(&thread->truth, thread->ip);
		assert_true(cs_disasm_iter(synth->capstone, &code.at, &code.size, &ip, insn));
		thread->ip = execute(synth, insn);
	}
	cs_free(insn, 1);
}
