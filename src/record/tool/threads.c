#include "src/record/tool/threads.h"

#include "src/record/tool/channel.h"
#include "src/record/tool/job_control.h"
#include "src/record/tool/stream.h"

enum { SI_KERNEL = 0x80 };

struct thread {
	struct stream stream;
	struct note birth; /* sent once the thread has a tid; zeroed for the first after an exec */
};

static struct thread *threads; /* by ThreadId */
static ThreadId current;
static uint64_t blocks_at_start;
static uint64_t stopped_tsc; /* when Valgrind last took over; 0 while translated code runs */
static uint64_t released_tsc;
static uint64_t waited_from_tsc; /* when the lock's holder asked for it, if it had to wait */
static vki_siginfo_t signal;	 /* about to be handled, ignored or fatal; or zeroed */

/* Stop tracing the current thread before its next instruction. Returns the time of that. */
static uint64_t interrupt(void)
{
	if (!threads[current].stream.on)
		return now();
	uint64_t tsc = stopped_tsc ?: now();
	stream_interrupt(VG_(get_IP)(current), tsc);
	return tsc;
}

/* Every event begins here. Only now is it known whether the last thread really lost its turn. */
static void switch_to(ThreadId id)
{
	struct stream *stream = &threads[id].stream;
	if (id != current) {
		if (threads[current].stream.on)
			stream_remark(REMARK_LOCK_WAIT, 0, interrupt());
		current = id;
		stream_select(stream);
	}
	if (waited_from_tsc && !stream->on && stream->last_remark != REMARK_LOCK_WAIT)
		stream_remark(REMARK_LOCK_WAIT, 0, waited_from_tsc);
	waited_from_tsc = 0;
}

WRAP(void, vgModuleLocal_acquire_sched_lock, void *lock)
{
	uint64_t asked_tsc = __builtin_ia32_rdtsc();
	REAL(vgModuleLocal_acquire_sched_lock)(lock);
	waited_from_tsc = released_tsc > asked_tsc ? asked_tsc : 0;
}

WRAP(void, vgModuleLocal_release_sched_lock, void *lock)
{
	released_tsc = __builtin_ia32_rdtsc();
	REAL(vgModuleLocal_release_sched_lock)(lock);
}

static void on_start(ThreadId id, ULong blocks)
{
	switch_to(id);
	stream_resume(VG_(get_IP)(id));
	blocks_at_start = blocks;
	stopped_tsc = signal.si_signo = 0;
}

static void on_stop(ThreadId id, ULong blocks)
{
	(void)id;
	stream_ran(blocks - blocks_at_start);
	stopped_tsc = now();
}

void thread_translates(ThreadId id)
{
	switch_to(id);
	interrupt();
	if (threads[id].stream.last_remark != REMARK_TRANSLATING)
		stream_remark(REMARK_TRANSLATING, 0, stopped_tsc ?: now());
}

void thread_awaits_collector(void)
{
	stream_remark(REMARK_RECORDER_WAIT, 0, now());
}

void thread_enters_syscall(ThreadId id, unsigned number)
{
	switch_to(id);
	stream_enter_kernel(stopped_tsc);
	stream_remark(REMARK_SYSCALL, number, stopped_tsc);
}

void thread_leaves_syscall(ThreadId id)
{
	switch_to(id);
	stopped_tsc = now();
}

static bool is_fault(const vki_siginfo_t *info)
{
	int number = info->si_signo;
	return info->si_code > 0 && (number == VKI_SIGSEGV || number == VKI_SIGBUS ||
				     number == VKI_SIGILL || number == VKI_SIGFPE);
}

static void record_signal(ThreadId id, unsigned flags)
{
	switch_to(id);
	Addr ip = VG_(get_IP)(id);
	if (is_fault(&signal)) {
		flags |= REMARK_SIGNAL_FAULT;
		stream_resume(ip); /* so that a FUP names the instruction */
	}
	uint64_t tsc = interrupt();
	stream_remark(REMARK_SIGNAL, REMARK_SIGNAL_VALUE(signal.si_signo, flags, signal.si_code),
		      tsc);

	/* A protection fault has no address, and that of a division is in the translated code. */
	Addr address = signal.si_signo == VKI_SIGFPE ? ip : (Addr)signal._sifields._sigfault._addr;
	if (flags & REMARK_SIGNAL_FAULT && signal.si_code != SI_KERNEL)
		stream_remark(REMARK_FAULT_ADDRESS, address, tsc);
	signal.si_signo = 0;
}

/* The one place where the core shows the details of every signal, before it acts on it. */
WRAP(Bool, vgPlain_gdbserver_report_signal, vki_siginfo_t *info, ThreadId id)
{
	signal = *info;
	job_control_on_signal(info->si_signo);
	return REAL(vgPlain_gdbserver_report_signal)(info, id);
}

static void on_handler(ThreadId id, Int number, Bool on_other_stack)
{
	(void)on_other_stack;
	signal.si_signo = number;
	record_signal(id, 0);
}

/* Straight after a signal, this means that it was fatal. */
WRAP(void, vgPlain_nuke_all_threads_except, ThreadId id, Int reason)
{
	if (signal.si_signo) {
		struct note status = { NOTE_STATUS, .tid = VG_(getpid)(),
				       .value = signal.si_signo };
		record_signal(id, REMARK_SIGNAL_FATAL);
		send_note(status, NULL);
	}
	REAL(vgPlain_nuke_all_threads_except)(id, reason);
}

static struct note birth_note(ThreadId parent)
{
	return (struct note){
		.kind = NOTE_FORK,
		.value = threads[parent].stream.tid,
		.tsc = now(),
		.address = VG_(getpid)(),
	};
}

static void on_create(ThreadId parent, ThreadId child)
{
	threads[child] = (struct thread){ 0 };
	if (parent != VG_INVALID_THREADID)
		threads[child].birth = birth_note(parent);
}

static void on_first_instruction(ThreadId id)
{
	struct thread *thread = &threads[id];
	thread->stream = (struct stream){ .id = id, .tid = VG_(gettid)() };
	thread->birth.tid = thread->stream.tid;
	if (thread->birth.kind == NOTE_FORK)
		send_note(thread->birth, NULL);
	else
		job_control_init();
}

static void on_thread_exit(ThreadId id)
{
	if (!threads[id].stream.tid) /* its clone failed */
		return;
	switch_to(id);
	interrupt();
	send_note((struct note){ .kind = NOTE_THREAD_EXIT, .tid = threads[id].stream.tid }, NULL);
	current = VG_INVALID_THREADID;
}

static void before_fork(ThreadId id)
{
	threads[id].birth = birth_note(id);
}

static void in_child(ThreadId id)
{
	channel_reopen();
	on_first_instruction(id);
	current = VG_INVALID_THREADID;
}

void threads_init(void)
{
	threads = VG_(am_shadow_alloc)(VG_N_THREADS * sizeof(*threads));
	tl_assert(threads);
	VG_(track_start_client_code)(on_start);
	VG_(track_stop_client_code)(on_stop);
	VG_(track_pre_deliver_signal)(on_handler);
	VG_(track_pre_thread_ll_create)(on_create);
	VG_(track_pre_thread_first_insn)(on_first_instruction);
	VG_(track_pre_thread_ll_exit)(on_thread_exit);
	VG_(atfork)(before_fork, NULL, in_child);
}
