#include "decode/schedule.h"

#include "decode/clock.h"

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

	if (!last || !is_owner(last, thread) || last->cpu != cpu)
		array_add(&schedule->turns, turn);
}

void schedule_switch(struct schedule *schedule, uint64_t tsc, int32_t cpu,
		     const struct thread *from, const struct thread *to)
{
	struct turn *turn = current(schedule);
	/* A switch is recorded from both sides, and the start of tracing can announce it too. */
	if (to && is_owner(turn, to))
		return;

	if (!turn && from)
		schedule_start(schedule, NO_TSC, cpu, from);
	else if (turn && from && !is_owner(turn, from))
		doubt(turn, from);
	else if (turn && !from && to && turn->owner == OWNER_KNOWN && !turn->thread->exited)
		doubt(turn, to);
	schedule_start(schedule, tsc, cpu, to);
}

void schedule_lose(struct schedule *schedule, uint64_t tsc, int32_t cpu)
{
	if (!schedule->turns.count)
		schedule_start(schedule, tsc, cpu, NULL);
	doubt(array_last(&schedule->turns), NULL);
	doubt(&schedule->overall, NULL);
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
