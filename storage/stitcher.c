#include "storage/stitcher.h"

/* A decoded segment, of which the stretches from `next` on are still to be written. */
struct waiting {
	struct digest digest;
	struct piece_reader pieces;
	size_t next;
};

static void waiting_destroy(struct waiting *waiting)
{
	digest_deinit(&waiting->digest);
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
	profile_writer_deinit(&stitcher->sink.profile);
}

static void compact_tree(struct stitcher *stitcher)
{
	struct tree_pins pins = { 0 };
	for (size_t i = 0; i < stitcher->sink.recording->tasks.threads.count; i++)
		call_writer_add_pins(&stitcher->writers[i].calls, &pins);
	tree_compact(&stitcher->sink.profile.tree, &pins);
	array_deinit(&pins.numbers);
}

static struct error *write_stretch(struct stitcher *stitcher, const struct digest *digest,
				   const struct flow_stretch *stretch, struct piece_reader *pieces)
{
	if (tree_is_overgrown(&stitcher->sink.profile.tree))
		compact_tree(stitcher);
	return thread_writer_add(&stitcher->writers[stretch->thread->number], digest, stretch,
				 pieces);
}

/* Held to its segment's times and tied by `sequence`, a stretch keeps its order in its stream. */
static void wait_or_drop(struct stitcher *stitcher, struct waiting *waiting, uint64_t sequence)
{
	const struct digest *digest = &waiting->digest;
	if (waiting->next == digest->flow.stretches.count) {
		waiting_destroy(waiting);
		return;
	}
	uint64_t tsc = CLAMP(digest->flow.stretches.at[waiting->next].begin_tsc,
			     digest->timed.begin_tsc, digest->timed.end_tsc);
	heap_push(&stitcher->waiting, (struct heap_item){ tsc, sequence, waiting });
}

static struct error *write_until(struct stitcher *stitcher, uint64_t horizon)
{
	struct error *err = NULL;
	while (!err && stitcher->waiting.items.count &&
	       heap_least_key(&stitcher->waiting) <= horizon) {
		struct heap_item item = heap_pop(&stitcher->waiting);
		struct waiting *waiting = item.value;
		err = write_stretch(stitcher, &waiting->digest,
				    &waiting->digest.flow.stretches.at[waiting->next++],
				    &waiting->pieces);
		wait_or_drop(stitcher, waiting, item.tie);
	}
	return err;
}

struct error *stitcher_add(struct stitcher *stitcher, struct digest *digest, uint64_t horizon)
{
	if (stitcher->sink.recording->streams.at[digest->timed.segment.stream].cpu < 0) {
		struct piece_reader pieces = { &digest->calls };
		array_each(stretch, &digest->flow.stretches)
			TRY(write_stretch(stitcher, digest, stretch, &pieces));
	} else {
		struct waiting *waiting = xmalloc(sizeof(*waiting));
		*waiting = (struct waiting){ *digest, { &waiting->digest.calls } };
		*digest = (struct digest){ 0 };
		wait_or_drop(stitcher, waiting, stitcher->segment_count);
	}
	stitcher->segment_count++;
	return write_until(stitcher, horizon);
}

struct error *stitcher_finish(struct stitcher *stitcher, uint64_t horizon)
{
	struct index_sink *sink = &stitcher->sink;
	TRY(write_until(stitcher, horizon));
	for (size_t i = 0; i < sink->recording->tasks.threads.count; i++)
		TRY(thread_writer_finish(&stitcher->writers[i], horizon));
	return profile_writer_finish(&sink->profile, sink->recording, sink->db);
}
