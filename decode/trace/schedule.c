#include "decode/trace/schedule.h"

#include "decode/trace/clock.h"

static struct turn *current(struct schedule *schedule)
{
	return schedule->turns.count ? array_last(&schedule->turns) : NULL;
}

static bool is_owner(const struct turn *turn, const struct thread *thread)
{
	return turn && turn->owner == OWNER_KNOWN && turn->thread == thread;
}

/* `suspect` ran for some of the turn. If all who may have share a process, the code is known. */
static void doubt(struct turn *turn, const struct thread *suspect)
{
	if (turn->owner == OWNER_NONE)
		turn->thread = suspect;
	else if (!suspect || !turn->thread || turn->thread->process != suspect->process)
		turn->thread = NULL;
	turn->owner = OWNER_UNKNOWN;
}

void schedule_start(struct schedule *schedule, uint64_t tsc, int32_t cpu,
		    const struct thread *thread)
{
	struct turn *last = current(schedule);
	struct turn turn = { tsc, thread, cpu, thread ? OWNER_KNOWN : OWNER_NONE };
	if (!last || schedule->overall.owner == OWNER_NONE)
		schedule->overall = (struct turn){ NO_TSC, thread, cpu, turn.owner };
	else if (thread && !is_owner(&schedule->overall, thread))
		doubt(&schedule->overall, thread);
	if (schedule->overall.cpu != cpu)
		schedule->overall.cpu = -1;

	if (!last || last->owner != turn.owner || last->thread != thread || last->cpu != cpu)
		array_add(&schedule->turns, turn);
}

void schedule_switch(struct schedule *schedule, uint64_t tsc, int32_t cpu,
		     const struct thread *from, const struct thread *to)
{
	struct turn *turn = current(schedule);
	/* A switch is recorded from both sides, and the start of tracing can announce it too. */
	if (to && is_owner(turn, to))
		return;

	if (!turn)
		schedule_start(schedule, NO_TSC, cpu, from);
	else if (from && !is_owner(turn, from))
		schedule_doubt(schedule, from);
	else if (!from && turn->owner == OWNER_KNOWN && !turn->thread->exited)
		schedule_doubt(schedule, to ?: turn->thread);
	schedule_start(schedule, tsc, cpu, to);
}

void schedule_doubt(struct schedule *schedule, const struct thread *suspect)
{
	doubt(array_last(&schedule->turns), suspect);
	if (!is_owner(&schedule->overall, suspect))
		doubt(&schedule->overall, suspect);
}

void schedule_lose(struct schedule *schedule, uint64_t tsc, int32_t cpu)
{
	if (!schedule->turns.count)
		schedule_start(schedule, tsc, cpu, NULL);
	schedule_doubt(schedule, NULL);
}

void schedule_deinit(struct schedule *schedule)
{
	array_deinit(&schedule->turns);
}

const struct turn *schedule_at(const struct schedule *schedule, uint64_t tsc)
{
	size_t after = BISECT(i, schedule->turns.count, schedule->turns.at[i].tsc > tsc);
	return schedule->turns.count ? &schedule->turns.at[after ? after - 1 : 0] : NULL;
}

const struct turn *schedule_next(const struct schedule *schedule, const struct turn *turn)
{
	return turn && turn != array_last(&schedule->turns) ? turn + 1 : NULL;
}

const struct turn *schedule_throughout(const struct schedule *schedule, uint64_t tsc,
				       uint64_t until_tsc)
{
	const struct turn *found = schedule_at(schedule, tsc);
	for (const struct turn *turn = found;
	     (turn = schedule_next(schedule, turn)) && turn->tsc < until_tsc;) {
		if (turn->owner == OWNER_NONE)
			continue;
		if (found->owner == OWNER_NONE)
			found = turn;
		else if (turn->owner != found->owner || turn->thread != found->thread)
			return &schedule->overall;
	}
	return found;
}
