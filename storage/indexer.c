#include "storage/indexer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/pipeline.h"
#include "decode/decoder.h"
#include "storage/image_rows.h"
#include "storage/schema.h"
#include "storage/stitcher.h"

struct indexer {
	const struct recording *recording;
	const struct progress *progress;
	struct segment_queue queue;
	struct stitcher stitcher;
	uint64_t bytes_done, bytes_total;
	uint64_t peak_memory;
};

struct job {
	struct timed_segment timed;
	uint64_t horizon;
	struct flow flow;
};

static void indexer_deinit(struct indexer *indexer)
{
	segment_queue_deinit(&indexer->queue);
	stitcher_deinit(&indexer->stitcher);
}

static void *create_worker(void *context)
{
	return decoder_create(((struct indexer *)context)->recording);
}

static void destroy_worker(void *decoder)
{
	decoder_destroy(decoder);
}

static bool take_segment(void *context, void *slot)
{
	struct indexer *indexer = context;
	struct job *job = slot;
	bool taken = segment_queue_take(&indexer->queue, &job->timed);
	job->horizon = segment_queue_horizon(&indexer->queue);
	return taken;
}

static void decode_segment(void *decoder, void *slot)
{
	struct job *job = slot;
	decoder_trim(decoder);
	decoder_decode(decoder, job->timed.segment, FLOW_NOTES, &job->flow);
}

/* Pages of the recording are left out: the kernel drops them when it needs the room. */
static void sample_memory(struct indexer *indexer)
{
	FILE *file = fopen("/proc/self/statm", "re");
	uint64_t resident, from_files;
	if (file && fscanf(file, "%*u %" SCNu64 " %" SCNu64, &resident, &from_files) == 2)
		indexer->peak_memory =
			MAX(indexer->peak_memory, (resident - from_files) * getpagesize());
	if (file)
		fclose(file);
}

static struct error *stitch_segment(void *context, void *slot)
{
	enum { SEGMENTS_PER_SAMPLE = 256 };
	struct indexer *indexer = context;
	struct job *job = slot;
	TRY(stitcher_add(&indexer->stitcher, &job->timed, &job->flow, job->horizon));
	indexer->bytes_done += job->timed.segment.size;
	if (indexer->stitcher.segment_count % SEGMENTS_PER_SAMPLE == 0)
		sample_memory(indexer);
	return progress_report(indexer->progress, indexer->bytes_done, indexer->bytes_total);
}

static void deinit_job(void *slot)
{
	flow_deinit(&((struct job *)slot)->flow);
}

static struct error *write_meta(struct db *db, const char *key, struct value value)
{
	return DB_RUN(db, NULL, "INSERT OR REPLACE INTO meta VALUES(?, ?)", value_text(key), value);
}

static struct error *write_description(const struct recording *recording, struct db *db)
{
	array_each(entry, &recording->meta)
		TRY(write_meta(db, entry->key, value_text(entry->value)));
	const struct clock *clock = &recording->clock;
	uint64_t tsc_hz = clock_has_rate(clock)
				  ? clock_tsc_at_ns(clock, 999999999) + 1 - clock->start_tsc
				  : 0;
	TRY(write_meta(db, "start_tsc", value_integer_if(clock->start_tsc, clock->start_tsc)));
	TRY(write_meta(db, "tsc_hz", value_integer_if(tsc_hz, tsc_hz)));
	TRY(write_meta(db, "streams", value_integer(recording->streams.count)));

	array_each(message, &recording->messages)
		TRY(DB_RUN(db, NULL, "INSERT INTO messages VALUES(?, ?, ?, ?)",
			   value_integer_if(message->tsc, message->tsc),
			   value_integer_if(message->pid, message->pid),
			   value_text(message->source), value_text(message->text)));
	return NULL;
}

static struct error *write_completion(struct indexer *indexer, struct db *db, unsigned workers,
				      uint64_t elapsed_ns)
{
	sample_memory(indexer);
	TRY(write_meta(db, "trace_bytes", value_integer(indexer->bytes_total)));
	TRY(write_meta(db, "index_workers", value_integer(workers)));
	TRY(write_meta(db, "index_ns", value_integer(elapsed_ns)));
	TRY(write_meta(db, "index_memory_bytes", value_integer(indexer->peak_memory)));
	TRY(write_meta(db, "schema", value_integer(SCHEMA_VERSION)));
	TRY(write_meta(db, "recording_fingerprint",
		       value_integer(indexer->recording->fingerprint)));
	return write_meta(db, "complete", value_integer(1));
}

struct error *indexer_run(const struct recording *recording, struct db *db,
			  const struct index_options *options)
{
	uint64_t began_ns = monotonic_ns();
	DEINIT(indexer_deinit)
	struct indexer indexer = { .recording = recording, .progress = options->progress };
	segment_queue_init(&indexer.queue, recording);
	stitcher_init(&indexer.stitcher, db, recording);
	array_each(stream, &recording->streams)
		indexer.bytes_total += stream->size;
	const struct pipeline pipeline = {
		.workers = options->workers ?: core_count(),
		.job_size = sizeof(struct job),
		.context = &indexer,
		.worker_create = create_worker,
		.take = take_segment,
		.work = decode_segment,
		.worker_destroy = destroy_worker,
		.collect = stitch_segment,
		.job_deinit = deinit_job,
	};

	TRY(db_script(db, "BEGIN"));
	TRY(db_script(db, schema_sql));
	TRY(write_description(recording, db));
	TRY(pipeline_run(&pipeline));
	TRY(stitcher_finish(&indexer.stitcher));
	TRY(image_rows_write(recording, db));
	TRY(write_completion(&indexer, db, pipeline.workers, monotonic_ns() - began_ns));
	return db_script(db, "COMMIT");
}
