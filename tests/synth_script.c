/* tests/synth_script.c: the language of synthetic recordings.
 *
 * Lines end with a newline or ';'. An ADDRESS is a number, or a label of toy.S with an optional
 * +N. The clock starts at 1,000,000 and counts nanoseconds. The table at the end lists the words.
 */
#include "base/number.h"
#include "tests/synth_private.h"
#include "tests/unit.h"

static const char *word(char **rest)
{
	*rest += strspn(*rest, " \t");
	char *start = *rest;
	*rest += strcspn(*rest, " \t");
	if (**rest)
		*(*rest)++ = '\0';
	return start;
}

static bool has_word(char **rest)
{
	return (*rest)[strspn(*rest, " \t")];
}

static uint64_t number(char **rest)
{
	const char *text = word(rest);
	uint64_t value = 0;
	if (!parse_count(text, &value))
		fail_test("'%s' is not a number", text);
	return value;
}

static uint64_t address(struct synth *synth, char **rest)
{
	const char *text = word(rest), *plus = strchrnul(text, '+');
	uint64_t value = 0;
	if (parse_count(text, &value))
		return value;
	CLEANUP(free) char *label = xstrndup(text, plus - text);
	return synth_address(synth, label) + strtoull(plus, NULL, 0);
}

static void select_stream(struct synth *synth, uint32_t cpu, uint32_t tid)
{
	struct synth_stream *stream = synth->streams, *end = stream + synth->stream_count;
	while (stream < end && (stream->aux.cpu != cpu || stream->aux.tid != tid))
		stream++;
	assert_true(stream < synth->streams + SYNTH_MOST);
	if (stream == end)
		stream->aux = (struct perf_aux_stream){ synth->stream_count++, tid, cpu };
	synth->stream = stream;
}

static struct synth_thread *find_thread(struct synth *synth, int32_t tid)
{
	for (size_t i = synth->thread_count; i--;)
		if (synth->threads[i].tid == tid)
			return &synth->threads[i];
	fail_test("no thread %d has been started", tid);
}

static void select_thread(struct synth *synth, struct synth_thread *thread)
{
	synth->thread = thread;
	if (!synth->is_per_cpu)
		select_stream(synth, UINT32_MAX, thread->tid);
}

static void write_comm(struct synth *synth, const char *name, uint16_t misc)
{
	struct perf_task_id id = { synth->thread->pid, synth->thread->tid };
	perf_write_stamped(synth->writer, PERF_RECORD_COMM, misc, BYTES_OF(id), name,
			   synth_stamp(synth));
}

static void write_fork(struct synth *synth, uint32_t type, const struct synth_thread *parent)
{
	struct perf_fork fork = { synth->thread->pid, parent->pid, synth->thread->tid, parent->tid,
				  synth->tsc };
	perf_write_stamped(synth->writer, type, 0, BYTES_OF(fork), NULL, synth_stamp(synth));
}

static void add_thread(struct synth *synth, int32_t pid, int32_t tid)
{
	assert_true(synth->thread_count < SYNTH_MOST);
	struct synth_thread *thread = &synth->threads[synth->thread_count++];
	*thread = (struct synth_thread){ pid, tid, synth_address(synth, "main") };
	select_thread(synth, thread);
}

static void do_process(struct synth *synth, char **rest)
{
	int32_t pid = number(rest);
	add_thread(synth, pid, pid);
	write_comm(synth, has_word(rest) ? *rest : "toy", PERF_RECORD_MISC_COMM_EXEC);
	synth_map_toy(synth, pid, 0);
}

static void do_thread(struct synth *synth, char **rest)
{
	const struct synth_thread *parent = synth->thread;
	add_thread(synth, parent->pid, number(rest));
	write_fork(synth, PERF_RECORD_FORK, parent);
	if (has_word(rest))
		write_comm(synth, *rest, 0);
}

static void do_fork(struct synth *synth, char **rest)
{
	const struct synth_thread *parent = synth->thread;
	int32_t pid = number(rest);
	add_thread(synth, pid, pid);
	write_fork(synth, PERF_RECORD_FORK, parent);
}

static void do_exec(struct synth *synth, char **rest)
{
	write_comm(synth, *rest, PERF_RECORD_MISC_COMM_EXEC);
}

static void do_exit(struct synth *synth, char **rest)
{
	(void)rest;
	write_fork(synth, PERF_RECORD_EXIT, synth->thread);
}

static void do_select(struct synth *synth, char **rest)
{
	select_thread(synth, find_thread(synth, number(rest)));
}

static void do_cpu(struct synth *synth, char **rest)
{
	synth->is_per_cpu = true;
	select_stream(synth, number(rest), UINT32_MAX);
	synth->thread = synth->stream->running ?: synth->thread;
}

static void write_switch(struct synth *synth, struct synth_thread *thread,
			 const struct synth_thread *other, uint16_t misc)
{
	struct perf_task_id other_id = { other ? other->pid : 0, other ? other->tid : 0 };
	synth->thread = thread;
	if (synth->is_cpu_wide)
		perf_write_stamped(synth->writer, PERF_RECORD_SWITCH_CPU_WIDE, misc,
				   BYTES_OF(other_id), NULL, synth_stamp(synth));
	else if (thread)
		perf_write_stamped(synth->writer, PERF_RECORD_SWITCH, misc, (struct bytes){ 0 },
				   NULL, synth_stamp(synth));
	synth->tsc += 10;
}

static void do_switch(struct synth *synth, char **rest)
{
	int32_t tid = number(rest);
	const char *lost = word(rest);
	struct synth_thread *from = synth->stream->running,
			    *to = tid ? find_thread(synth, tid) : NULL;
	synth->tsc += 10;
	if (!strstr(lost, "out"))
		write_switch(synth, from, to, PERF_RECORD_MISC_SWITCH_OUT);
	if (!strstr(lost, "in"))
		write_switch(synth, to, from, 0);
	synth->thread = synth->stream->running = to;
}

static void do_map(struct synth *synth, char **rest)
{
	uint64_t start = address(synth, rest), size = number(rest);
	synth_map(synth, synth->thread->pid, start, size, 0, *rest);
}

static void do_map_toy(struct synth *synth, char **rest)
{
	uint64_t bias = number(rest);
	synth_map_toy(synth, bias >> 63 ? -1 : synth->thread->pid, bias);
}

static void read_hex(char **rest, struct text *bytes)
{
	while (has_word(rest))
		text_add_char(bytes, strtoul(word(rest), NULL, 16));
}

static void do_code(struct synth *synth, char **rest)
{
	struct own_code code = { synth->tsc, address(synth, rest), synth->thread->pid };
	DEINIT(text_deinit) struct text bytes = { 0 };
	read_hex(rest, &bytes);
	perf_write_own(synth->writer, OWN_CODE, BYTES_OF(code),
		       (struct bytes){ (uint8_t *)bytes.at, bytes.length });
}

static void do_meta(struct synth *synth, char **rest)
{
	const char *key = word(rest);
	perf_write_meta(synth->writer, key, *rest);
}

static void do_warn(struct synth *synth, char **rest)
{
	perf_write_message(synth->writer, (struct own_message){ synth->tsc, 0, OWN_FROM_RECORDER },
			   *rest);
}

static void do_set(struct synth *synth, char **rest)
{
	const char *name = word(rest);
	synth->is_untimed |= !strcmp(name, "untimed");
	synth->is_cpu_wide |= !strcmp(name, "cpu-wide");
	synth->is_snapshot |= !strcmp(name, "snapshot");
	synth->has_cyc |= !strcmp(name, "cyc");
	if (!strcmp(name, "coarse"))
		synth_begin_file(synth, RTIT_TSC);
	else if (!strcmp(name, "seed"))
		synth->seed = number(rest);
	else if (!strcmp(name, "psb-period"))
		synth->psb_period = number(rest);
}

static void do_at(struct synth *synth, char **rest)
{
	synth->tsc = number(rest);
}

static void do_wait(struct synth *synth, char **rest)
{
	synth->tsc += number(rest);
}

static void do_run(struct synth *synth, char **rest)
{
	synth_run(synth, number(rest));
}

static void do_goto(struct synth *synth, char **rest)
{
	synth->thread->ip = address(synth, rest);
}

static void do_pause(struct synth *synth, char **rest)
{
	(void)rest;
	if (!synth->stream->is_tracing)
		return;
	synth->tsc++;
	synth_time(synth);
	synth_ip_packet(synth, ppt_fup, synth->thread->ip);
	synth_disable(synth);
}

static void do_tsc(struct synth *synth, char **rest)
{
	if (has_word(rest))
		do_at(synth, rest);
	synth_time(synth);
}

static void do_psb(struct synth *synth, char **rest)
{
	bool has_ip = has_word(rest);
	uint64_t ip = has_ip ? address(synth, rest) : synth->thread ? synth->thread->ip : 0;
	synth_psb(synth, has_ip || synth->stream->is_tracing ? &ip : NULL);
}

static void do_on(struct synth *synth, char **rest)
{
	synth_enable(synth, address(synth, rest));
}

static void do_off(struct synth *synth, char **rest)
{
	synth->stream->is_tracing = false;
	if (has_word(rest))
		synth_ip_packet(synth, ppt_tip_pgd, address(synth, rest));
	else
		synth_disable(synth);
}

static void do_resume(struct synth *synth, char **rest)
{
	synth->stream->is_tracing = true;
	synth_ip_packet(synth, ppt_tip_pge, address(synth, rest));
}

static void do_tnt(struct synth *synth, char **rest)
{
	for (const char *bit = word(rest); *bit; bit++)
		synth_branch(synth, *bit == 'T');
	synth_flush_branches(synth);
}

static void do_tip(struct synth *synth, char **rest)
{
	synth_ip_packet(synth, ppt_tip, address(synth, rest));
}

static void do_fup(struct synth *synth, char **rest)
{
	synth_ip_packet(synth, ppt_fup, address(synth, rest));
}

static void do_ovf(struct synth *synth, char **rest)
{
	synth_packet(synth, PACKET(ovf));
	synth->stream->last_ip = synth->stream->returns.count = 0;
	synth->stream->is_tracing = has_word(rest);
	if (synth->stream->is_tracing) {
		do_goto(synth, rest);
		synth_ip_packet(synth, ppt_fup, synth->thread->ip);
	}
}

/* Packets that have at most two numbers, and need no help from the CPU. */
static void do_packet(struct synth *synth, char **rest)
{
	const char *name = word(rest);
	uint64_t a = has_word(rest) ? number(rest) : 0, b = has_word(rest) ? number(rest) : 0;
	const struct {
		const char *name;
		struct pt_packet packet;
	} packets[] = {
		{ "mtc", PACKET(mtc, .mtc = { a }) },
		{ "cyc", PACKET(cyc, .cyc = { a }) },
		{ "tma", PACKET(tma, .tma = { a, b }) },
		{ "cbr", PACKET(cbr, .cbr = { a }) },
		{ "pip", PACKET(pip, .pip = { a }) },
		{ "vmcs", PACKET(vmcs, .vmcs = { a }) },
		{ "ptw", PACKET(ptw, .ptw = { a, .plc = 1 }) },
		{ "remark", PACKET(mnt, .mnt = { a | b << 8 }) },
		{ "mode", PACKET_MODE(a == 64 ? ptem_64bit : ptem_32bit) },
		{ "tsx", PACKET(mode, .mode = { pt_mol_tsx, { .tsx = { a, b } } }) },
		{ "pwre", PACKET(pwre, .pwre = { a }) },
		{ "stop", PACKET(stop) },
	};
	size_t i = 0;
	while (strcmp(packets[i].name, name))
		if (++i == ARRAY_LEN(packets))
			fail_test("there is no packet '%s'", name);
	synth_packet(synth, packets[i].packet);
}

static void do_bytes(struct synth *synth, char **rest)
{
	DEINIT(text_deinit) struct text bytes = { 0 };
	read_hex(rest, &bytes);
	synth_flush_branches(synth);
	synth_bytes(synth, bytes.at, bytes.length);
}

static void do_cut(struct synth *synth, char **rest)
{
	struct text *packets = &synth->stream->unwritten;
	size_t kept = has_word(rest) ? number(rest) : 0;
	kept = MIN(kept, packets->length);
	size_t written = packets->length -= kept;
	synth_write_stream(synth, synth->stream);
	if (kept)
		memmove(packets->at, packets->at + written, kept);
	packets->length = kept;
}

static void do_lose(struct synth *synth, char **rest)
{
	(void)rest;
	synth_flush_branches(synth);
	synth_write_stream(synth, synth->stream);
	synth->stream->aux.offset += 4096;
	synth->stream->size = 0;
	synth->stream->is_tracing = false;
}

static const struct {
	const char *name;
	void (*run)(struct synth *synth, char **rest);
} words[] = {
	/* Settings. */
	{ "set", do_set }, /* untimed, coarse, cpu-wide, snapshot, cyc, seed N, psb-period BYTES */
	{ "meta", do_meta }, /* KEY VALUE, as in: meta backend emulate */
	{ "warn", do_warn }, /* TEXT, from the recorder */
	{ "at", do_at },     /* TIME: set the clock */
	{ "wait", do_wait }, /* TICKS */

	/* The side band. Each of the first four selects its thread. */
	{ "process", do_process }, /* PID [NAME], with the toy program mapped */
	{ "thread", do_thread },   /* TID [NAME], in the selected thread's process */
	{ "fork", do_fork },	   /* PID */
	{ "select", do_select },   /* TID */
	{ "exec", do_exec },	   /* NAME, leaving nothing mapped */
	{ "exit", do_exit },
	{ "cpu", do_cpu },	 /* N: streams are per CPU; it must come before any thread */
	{ "switch", do_switch }, /* TID, or 0 for idle; then the records to lose: in, out, in+out */
	{ "map", do_map },	 /* ADDRESS SIZE PATH */
	{ "map-toy", do_map_toy }, /* BIAS; in the kernel if its top bit is set */
	{ "code", do_code },	   /* ADDRESS HEX..., generated */

	/* Whole runs. A thread starts at `main`; time passes, and system calls stop tracing. */
	{ "run", do_run },     /* INSTRUCTIONS */
	{ "goto", do_goto },   /* ADDRESS, while tracing is off */
	{ "pause", do_pause }, /* an interrupt stops tracing */

	/* Single packets. */
	{ "psb", do_psb },	 /* [ADDRESS] */
	{ "tsc", do_tsc },	 /* [TIME] */
	{ "on", do_on },	 /* ADDRESS, after a PSB or a TSC */
	{ "resume", do_resume }, /* ADDRESS, with neither */
	{ "off", do_off },	 /* [ADDRESS] */
	{ "tnt", do_tnt },	 /* such as TTN */
	{ "tip", do_tip },	 /* ADDRESS */
	{ "fup", do_fup },	 /* ADDRESS */
	{ "ovf", do_ovf },	 /* [ADDRESS], where a run then goes on */
	{ "packet", do_packet }, /* NAME [A [B]] */
	{ "bytes", do_bytes },	 /* HEX... */
	{ "cut", do_cut },	 /* [N]: end the AUXTRACE record, but for its last N bytes */
	{ "lose", do_lose },	 /* packets are missing here */
};

void synth_script(struct synth *synth, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *script = xvasprintf(format, args);
	va_end(args);

	for (char *lines = script, *line; (line = strsep(&lines, ";\n"));) {
		const char *name = word(&line);
		size_t i = 0;
		while (i < ARRAY_LEN(words) && strcmp(words[i].name, name))
			i++;
		if (i < ARRAY_LEN(words))
			words[i].run(synth, &line);
		else if (*name)
			fail_test("a script has no word '%s'", name);
	}
}
