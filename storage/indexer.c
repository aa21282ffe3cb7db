#include "storage/indexer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/pipeline.h"
#include "decode/flow/decoder.h"
#include "storage/image_rows.h"
#include "storage/schema.h"
#include "storage/stitcher.h"

struct indexer {
	const struct recording *recording;
	const struct index_options *options;
	struct segment_queue queue;
	struct stitcher stitcher;
	unsigned wants;
	struct coverage coverage;
	pthread_mutex_t coverage_lock;
	uint64_t bytes_taken, bytes_done, bytes_skimmed, bytes_total;
	uint64_t peak_memory;
	uint64_t began_ns, began_cpu_ns;
	uint64_t parallel_cpu_ns, stitching_cpu_ns; /* all of the pipeline, and its part in order */
	uint64_t cutting_ns;			    /* workers do that one at a time */
};

struct job {
	struct digest digest;
	uint64_t horizon;
};

struct worker {
	struct indexer *indexer;
	struct decoder *decoder;
	struct summarizer *summarizer;
	struct flow flow; /* only for the memory of its transfers, which no job needs to keep */
};

static void indexer_deinit(struct indexer *indexer)
{
	segment_queue_deinit(&indexer->queue);
	stitcher_deinit(&indexer->stitcher);
	coverage_deinit(&indexer->coverage);
}

static void *create_worker(void *context)
{
	struct indexer *indexer = context;
	struct worker *worker = xmalloc(sizeof(*worker));
	*worker =
		(struct worker){ indexer, decoder_create(indexer->recording), summarizer_create() };
	return worker;
}

static void destroy_worker(void *context)
{
	struct worker *worker = context;
	struct coverage *coverage = decoder_coverage(worker->decoder);
	pthread_mutex_lock(&worker->indexer->coverage_lock);
	coverage_merge(&worker->indexer->coverage, coverage);
	pthread_mutex_unlock(&worker->indexer->coverage_lock);

	decoder_destroy(worker->decoder);
	summarizer_destroy(worker->summarizer);
	flow_deinit(&worker->flow);
	free(worker);
}

static bool has_taken_part(const struct indexer *indexer)
{
	const struct index_options *options = indexer->options;
	bool is_late = options->first_part_ns && indexer->bytes_taken &&
		       monotonic_ns() - indexer->began_ns > options->first_part_ns;
	return options->first_part_bytes &&
	       (is_late || indexer->bytes_taken >= options->first_part_bytes);
}

static bool take_segment(void *context, void *slot)
{
	struct indexer *indexer = context;
	struct job *job = slot;
	uint64_t began_ns = monotonic_ns();
	if (has_taken_part(indexer) || !segment_queue_take(&indexer->queue, &job->digest.timed))
		return false;
	indexer->cutting_ns += monotonic_ns() - began_ns;
	indexer->bytes_taken += job->digest.timed.segment.size;
	job->horizon = segment_queue_horizon(&indexer->queue);
	return true;
}

static void digest_segment(void *context, void *slot)
{
	struct worker *worker = context;
	struct digest *digest = &((struct job *)slot)->digest;
	decoder_trim(worker->decoder);
	SWAP(digest->flow.transfers, worker->flow.transfers);
	decoder_decode(worker->decoder, digest->timed.segment, worker->indexer->wants,
		       &digest->flow);
	summarize(worker->summarizer, &digest->flow, &digest->calls);
	SWAP(digest->flow.transfers, worker->flow.transfers);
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
	indexer->bytes_done += job->digest.timed.segment.size;
	indexer->bytes_skimmed += job->digest.flow.was_skimmed ? job->digest.timed.segment.size : 0;
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	TRY(stitcher_add(&indexer->stitcher, &job->digest, job->horizon));
	indexer->stitching_cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	if (indexer->stitcher.segment_count % SEGMENTS_PER_SAMPLE == 0)
		sample_memory(indexer);
	return progress_report(indexer->options->progress, indexer->bytes_done,
			       indexer->bytes_total);
}

static void deinit_job(void *slot)
{
	digest_deinit(&((struct job *)slot)->digest);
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

static struct error *write_completion(struct indexer *indexer, struct db *db, unsigned workers)
{
	sample_memory(indexer);
	TRY(write_meta(db, "trace_bytes", value_integer(indexer->bytes_total)));
	TRY(write_meta(db, "libipt_bytes",
		       value_integer(indexer->bytes_total - indexer->bytes_skimmed)));
	TRY(write_meta(db, "index_workers", value_integer(workers)));
	TRY(write_meta(db, "index_ns", value_integer(monotonic_ns() - indexer->began_ns)));
	uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - indexer->began_cpu_ns;
	TRY(write_meta(db, "index_cpu_ns", value_integer(cpu_ns)));
	TRY(write_meta(
		db, "index_serial_ns",
		value_integer(cpu_ns - indexer->parallel_cpu_ns + indexer->stitching_cpu_ns)));
	TRY(write_meta(db, "index_cutting_ns", value_integer(indexer->cutting_ns)));
	TRY(write_meta(db, "index_memory_bytes", value_integer(indexer->peak_memory)));
	TRY(write_meta(db, "schema", value_integer(SCHEMA_VERSION)));
	TRY(write_meta(db, "recording_fingerprint",
		       value_integer(indexer->recording->fingerprint)));
	return write_meta(db, "complete", value_integer(!indexer->options->first_part_bytes));
}

struct error *indexer_run(const struct recording *recording, struct db *db,
			  const struct index_options *options)
{
	DEINIT(indexer_deinit)
	struct indexer indexer = {
		.recording = recording,
		.options = options,
		.wants = FLOW_NOTES | FLOW_TRANSFERS | FLOW_COVERAGE |
			 (options->by_libipt ? FLOW_BY_LIBIPT : 0),
		.began_ns = monotonic_ns(),
		.began_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
		.bytes_total = recording_trace_bytes(recording),
		.coverage_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	segment_queue_init(&indexer.queue, recording);
	stitcher_init(&indexer.stitcher, db, recording);

	const struct pipeline pipeline = {
		.workers = options->workers ?: core_count(),
		.job_size = sizeof(struct job),
		.context = &indexer,
		.worker_create = create_worker,
		.take = take_segment,
		.work = digest_segment,
		.worker_destroy = destroy_worker,
		.collect = stitch_segment,
		.job_deinit = deinit_job,
	};

	TRY(db_script(db, "BEGIN"));
	TRY(db_script(db, schema_sql));
	TRY(write_description(recording, db));
	uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	TRY(pipeline_run(&pipeline));
	indexer.parallel_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	TRY(stitcher_finish(&indexer.stitcher, segment_queue_horizon(&indexer.queue)));
	TRY(coverage_write(&indexer.coverage, db));
	TRY(db_script(db, schema_finish_sql));
	TRY(image_rows_write(recording, db));
	TRY(write_completion(&indexer, db, pipeline.workers));
	return db_script(db, "COMMIT");
}
