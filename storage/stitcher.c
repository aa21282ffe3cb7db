#include "storage/stitcher.h"

/* A decoded segment, of which the stretches from `next` on are still to be written. */
struct waiting {
	struct timed_segment timed;
	struct flow flow;
	size_t next;
};

static void waiting_destroy(struct waiting *waiting)
{
	flow_deinit(&waiting->flow);
	free(waiting);
}

void stitcher_init(struct stitcher *stitcher, struct db *db, const struct recording *recording)
{
	size_t count = recording->tasks.threads.count;
	*stitcher = (struct stitcher){ .sink = { db, recording },
				       .writers = xcalloc(count, sizeof(*stitcher->writers)) };
	for (size_t i = 0; i < count; i++)
		thread_writer_init(&stitcher->writers[i], &stitcher->sink,
				   recording->tasks.threads.at[i]);
}

void stitcher_deinit(struct stitcher *stitcher)
{
	array_each(item, &stitcher->waiting.items)
		waiting_destroy(item->value);
	heap_deinit(&stitcher->waiting);
	for (size_t i = 0; i < stitcher->sink.recording->tasks.threads.count; i++)
		thread_writer_deinit(&stitcher->writers[i]);
	free(stitcher->writers);
}

static struct error *write_stretch(struct stitcher *stitcher, struct segment segment,
				   const struct flow *flow, const struct flow_stretch *stretch)
{
	return thread_writer_add(&stitcher->writers[stretch->thread->number], segment, flow,
				 stretch);
}

/* Held to its segment's times and tied by `sequence`, a stretch keeps its order in its stream. */
static void wait_or_drop(struct stitcher *stitcher, struct waiting *waiting, uint64_t sequence)
{
	if (waiting->next == waiting->flow.stretches.count) {
		waiting_destroy(waiting);
		return;
	}
	uint64_t tsc = waiting->flow.stretches.at[waiting->next].begin_tsc;
	heap_push(&stitcher->waiting,
		  (struct heap_item){ CLAMP(tsc, waiting->timed.begin_tsc, waiting->timed.end_tsc),
				      sequence, waiting });
}

static struct error *write_until(struct stitcher *stitcher, uint64_t horizon)
{
	struct error *err = NULL;
	while (!err && stitcher->waiting.items.count &&
	       heap_least_key(&stitcher->waiting) <= horizon) {
		struct heap_item item = heap_pop(&stitcher->waiting);
		struct waiting *waiting = item.value;
		err = write_stretch(stitcher, waiting->timed.segment, &waiting->flow,
				    &waiting->flow.stretches.at[waiting->next++]);
		wait_or_drop(stitcher, waiting, item.tie);
	}
	return err;
}

struct error *stitcher_add(struct stitcher *stitcher, const struct timed_segment *segment,
			   struct flow *flow, uint64_t horizon)
{
	if (stitcher->sink.recording->streams.at[segment->segment.stream].cpu < 0) {
		array_each(stretch, &flow->stretches)
			TRY(write_stretch(stitcher, segment->segment, flow, stretch));
	} else {
		struct waiting *waiting = xmalloc(sizeof(*waiting));
		*waiting = (struct waiting){ *segment, *flow };
		*flow = (struct flow){ 0 };
		wait_or_drop(stitcher, waiting, stitcher->segment_count);
	}
	stitcher->segment_count++;
	return write_until(stitcher, horizon);
}

struct error *stitcher_finish(struct stitcher *stitcher)
{
	TRY(write_until(stitcher, UINT64_MAX));
	for (size_t i = 0; i < stitcher->sink.recording->tasks.threads.count; i++)
		TRY(thread_writer_finish(&stitcher->writers[i]));
	return NULL;
}
