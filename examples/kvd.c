/* kvd: a toy key-value server with a slow request in it, for 'ptscope demo' to record.
 *
 * Two workers serve requests, a flusher saves the table now and then, and a compactor is busy
 * throughout. Nearly every request takes microseconds. One takes thirty milliseconds: why?
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	WORKERS = 2,
	REQUESTS = 600, /* for each worker */
	KEYS = 200,	/* for each worker */
	BUCKETS = 64,
	FLUSH_AFTER = 350, /* requests to the first worker */
	SEGMENT_RECORDS = 96,
	DISK_US = 30000,
};

struct entry {
	struct entry *next;
	char key[24], value[40];
};

/* Each worker serves a shard of its own, and shares it only with the flusher. */
struct shard {
	int number;
	pthread_mutex_t lock;
	struct entry *buckets[BUCKETS];
	uint64_t slowest_ns, total_ns;
};

struct request {
	bool is_put;
	char key[24], value[40];
};

struct server {
	struct shard shards[WORKERS];
	sem_t flush_wanted, flush_begun;
	atomic_bool stopping;
};

static struct server server;

static uint64_t clock_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void sleep_us(long microseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = microseconds * 1000 }, NULL);
}

static uint32_t next_random(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 8;
}

static uint32_t hash_string(const char *string)
{
	uint32_t hash = 5381;
	while (*string)
		hash = hash * 33 + (unsigned char)*string++;
	return hash;
}

/* Where the entry for `key` is, or belongs. */
static struct entry **table_find(struct shard *shard, const char *key)
{
	struct entry **link = &shard->buckets[hash_string(key) % BUCKETS];
	while (*link && strcmp((*link)->key, key))
		link = &(*link)->next;
	return link;
}

static const char *table_get(struct shard *shard, const char *key)
{
	const struct entry *entry = *table_find(shard, key);
	return entry ? entry->value : "(nil)";
}

static const char *table_put(struct shard *shard, const struct request *request)
{
	struct entry **link = table_find(shard, request->key);
	if (!*link && !(*link = calloc(1, sizeof(**link))))
		return "(out of memory)";
	memcpy((*link)->key, request->key, sizeof(request->key));
	memcpy((*link)->value, request->value, sizeof(request->value));
	return "OK";
}

/* Stands in for the network. */
static void receive_request(uint32_t *random, char *line, size_t size)
{
	uint32_t key = next_random(random) % KEYS;
	if (next_random(random) % 3)
		snprintf(line, size, "GET user:%" PRIu32, key);
	else
		snprintf(line, size, "PUT user:%" PRIu32 " %" PRIx32, key, next_random(random));
}

static const char *read_word(const char *line, char *word, size_t size)
{
	size_t length = strcspn(line, " ");
	snprintf(word, size, "%.*s", (int)length, line);
	return line + length + (line[length] == ' ');
}

static void parse_request(const char *line, struct request *request)
{
	request->is_put = !strncmp(line, "PUT ", 4);
	line = read_word(line + 4, request->key, sizeof(request->key));
	if (request->is_put)
		read_word(line, request->value, sizeof(request->value));
}

static void format_reply(const char *result, char *reply, size_t size)
{
	snprintf(reply, size, "$%zu %s\r\n", strlen(result), result);
}

static void handle_request(struct shard *shard, const char *line, char *reply, size_t size)
{
	struct request request = { 0 };
	parse_request(line, &request);

	pthread_mutex_lock(&shard->lock);
	format_reply(request.is_put ? table_put(shard, &request) : table_get(shard, request.key),
		     reply, size);
	pthread_mutex_unlock(&shard->lock);
}

/* Waiting for the flush to begin makes the example go the same way every time. */
static void request_flush(void)
{
	sem_post(&server.flush_wanted);
	sem_wait(&server.flush_begun);
}

static void *worker_main(void *argument)
{
	struct shard *shard = argument;
	char line[80], reply[80];
	snprintf(line, sizeof(line), "worker-%d", shard->number);
	pthread_setname_np(pthread_self(), line);

	uint32_t random = shard->number;
	for (int served = 0; served < REQUESTS; served++) {
		if (shard == server.shards && served == FLUSH_AFTER)
			request_flush();
		receive_request(&random, line, sizeof(line));

		uint64_t start_ns = clock_ns();
		handle_request(shard, line, reply, sizeof(reply));
		uint64_t taken_ns = clock_ns() - start_ns;
		shard->total_ns += taken_ns;
		if (taken_ns > shard->slowest_ns)
			shard->slowest_ns = taken_ns;
	}
	return NULL;
}

static void write_snapshot(const struct shard *shard, FILE *file)
{
	for (int i = 0; i < BUCKETS; i++)
		for (const struct entry *entry = shard->buckets[i]; entry; entry = entry->next)
			fprintf(file, "%s %s\n", entry->key, entry->value);
}

/* Stands in for fsync on a slow disk. */
static void sync_to_disk(FILE *file)
{
	fflush(file);
	sleep_us(DISK_US);
}

static void flush_shard(struct shard *shard, FILE *file)
{
	pthread_mutex_lock(&shard->lock);
	sem_post(&server.flush_begun);
	write_snapshot(shard, file);
	sync_to_disk(file); /* the mistake: this does not need the lock */
	pthread_mutex_unlock(&shard->lock);
}

static void *flusher_main(void *file)
{
	pthread_setname_np(pthread_self(), "flusher");
	sem_wait(&server.flush_wanted);
	flush_shard(&server.shards[0], file);
	return NULL;
}

static int compare_records(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	return (left > right) - (left < right);
}

static size_t drop_duplicates(uint32_t *records, size_t count)
{
	size_t kept = 1;
	for (size_t i = 1; i < count; i++)
		if (records[i] != records[kept - 1])
			records[kept++] = records[i];
	return kept;
}

static size_t compact_segment(uint32_t *random)
{
	uint32_t records[SEGMENT_RECORDS];
	for (size_t i = 0; i < SEGMENT_RECORDS; i++)
		records[i] = next_random(random) % KEYS;
	qsort(records, SEGMENT_RECORDS, sizeof(*records), compare_records);
	return drop_duplicates(records, SEGMENT_RECORDS);
}

static void *compactor_main(void *kept)
{
	pthread_setname_np(pthread_self(), "compactor");
	uint32_t random = 0;
	while (!server.stopping) {
		*(size_t *)kept += compact_segment(&random);
		sleep_us(400);
	}
	return NULL;
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	int errnum = pthread_create(&thread, NULL, run, argument);
	if (errnum) {
		fprintf(stderr, "kvd: cannot start a thread: %s\n", strerror(errnum));
		exit(EXIT_FAILURE);
	}
	return thread;
}

static void print_statistics(void)
{
	for (const struct shard *shard = server.shards; shard < server.shards + WORKERS; shard++)
		printf("worker-%d: %d requests, mean %" PRIu64 " us, slowest %" PRIu64 " us\n",
		       shard->number, REQUESTS, shard->total_ns / REQUESTS / 1000,
		       shard->slowest_ns / 1000);
}

int main(void)
{
	FILE *disk = fopen("/dev/null", "w");
	if (!disk) {
		perror("kvd: /dev/null");
		return EXIT_FAILURE;
	}
	sem_init(&server.flush_wanted, 0, 0);
	sem_init(&server.flush_begun, 0, 0);

	size_t records_kept = 0;
	pthread_t compactor = start_thread(compactor_main, &records_kept);
	pthread_t flusher = start_thread(flusher_main, disk);
	pthread_t workers[WORKERS];
	for (int i = 0; i < WORKERS; i++) {
		server.shards[i].number = i + 1;
		pthread_mutex_init(&server.shards[i].lock, NULL);
		workers[i] = start_thread(worker_main, &server.shards[i]);
	}

	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	pthread_join(flusher, NULL);
	server.stopping = true;
	pthread_join(compactor, NULL);
	fclose(disk);
	print_statistics();
	return EXIT_SUCCESS;
}
