/* tests/inspect.h: what an index holds, as strings that a test can compare. */
#ifndef TESTS_INSPECT_H
#define TESTS_INSPECT_H

#include "tests/synth.h"
#include "tests/unit.h"

/* A synthetic recording and its index, for cmocka's `state`. */
struct subject {
	struct synth *synth;
	struct index *index; /* opened by subject_index */
};

int subject_setup(void **state);
int subject_teardown(void **state);

#define SUBJECT_TEST(name) cmocka_unit_test_setup_teardown(name, subject_setup, subject_teardown)
#define SCRIPT(...) synth_script(((struct subject *)*state)->synth, __VA_ARGS__)

struct index *subject_index(void **state);

/* Values with spaces between them, and "; " between rows. The caller frees it. */
char *query_text(struct index *index, const char *sql);

/* A thread's steps: "main+0x4" for an instruction, with '?' if recovered; "[trace_on]"; "!name";
 * "@9000" for an address in a gap. */
char *steps_text(struct index *index, uint32_t thread);

/* It takes `text`, and shows where long ones first differ. */
#define assert_text(text, expected) assert_text_at(text, expected, __FILE__, __LINE__)
void assert_text_at(char *text, const char *expected, const char *file, int line);

#define assert_query(sql, expected) assert_text(query_text(subject_index(state), sql), expected)
#define assert_steps(thread, expected) \
	assert_text(steps_text(subject_index(state), thread), expected)

/* The same query over a copy of the table, which SQLite filters and sorts itself. */
void assert_same_as_plain_table(void **state, const char *table, const char *rest);

/* Every thread has exactly the instructions that `run` lines gave it. */
void assert_truth(const struct synth *synth, struct index *index);

#endif
