/* tests/unit.h: cmocka, with what it needs before it, and checks for our errors. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Unlike cmocka's own, these are known not to return. */
#define fail_test(...)                 \
	do {                           \
		fail_msg(__VA_ARGS__); \
		abort();               \
	} while (0)

#define assert_ok(call)                                     \
	do {                                                \
		struct error *failure_ = (call);            \
		if (failure_)                               \
			fail_test("%s", failure_->message); \
	} while (0)

#define assert_contains(string, part)                                                       \
	do {                                                                                \
		const char *string_ = (string);                                             \
		if (!string_ || !strstr(string_, part))                                     \
			fail_test("'%s' does not contain '%s'", string_ ?: "(null)", part); \
	} while (0)

#define assert_fails(call, part)                                            \
	do {                                                                \
		CLEANUP(error_destroy) struct error *failure_ = (call);     \
		assert_contains(failure_ ? failure_->message : NULL, part); \
	} while (0)

#endif
