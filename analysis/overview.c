#include "analysis/overview.h"

/* With more, one thread's waits hardly show, and finding them would take most of the time. */
enum { MOST_THREADS_WITH_WAITS = 64 };

void overview_init(struct overview *overview, const struct axis *axis, size_t count)
{
	*overview = (struct overview){ *axis, xcalloc(count, sizeof(struct slice)), count };
}

void overview_deinit(struct overview *overview)
{
	free(overview->slices);
	*overview = (struct overview){ 0 };
}

bool overview_is_whole(const struct overview *overview, const struct index *index)
{
	return overview->thread == index_thread_count(index);
}

static struct error *count_through_slice(const struct overview *overview, struct index *index,
					 const struct thread_summary *thread, uint64_t *count)
{
	const struct axis *axis = &overview->axis;
	double end =
		axis->first + (axis->end - axis->first) * (overview->slice + 1) / overview->count;
	*count = thread->insn_count;
	if (overview->slice + 1 == overview->count)
		return NULL;
	if (axis->unit != AXIS_INSNS && index_thread_count(index) <= MOST_THREADS_WITH_WAITS)
		return activity_until(index, thread, axis_tsc_at(axis, end), count);
	return axis_count_before(axis, index, thread->thread, end, axis->end, count);
}

/* A gap lies in the slice of the instruction before it. */
static struct error *add_slice(struct overview *overview, struct index *index,
			       const struct thread_summary *thread)
{
	uint64_t before = overview->counted, through;
	TRY(count_through_slice(overview, index, thread, &through));
	struct slice *slice = &overview->slices[overview->slice++];
	if (through <= before)
		return NULL;
	overview->counted = through;
	slice->instructions += through - before;
	overview->busiest = MAX(overview->busiest, slice->instructions);

	struct note gap;
	bool found = false;
	if (thread->error_count)
		TRY(note_find(index, &(struct note_filter){ .only_errors = true },
			      (struct place){ thread->thread, before + (before > 0) }, FORWARD,
			      &gap, &found));
	slice->has_gap |= found && gap.at.idx <= through;
	return NULL;
}

struct error *overview_step(struct overview *overview, struct index *index)
{
	const struct thread_summary *thread = index_thread(index, overview->thread);
	if (axis_has_thread(&overview->axis, thread) && overview->counted < thread->insn_count)
		return add_slice(overview, index, thread);
	overview->thread++;
	overview->slice = overview->counted = 0;
	return NULL;
}
