/* base/number.h: numbers as people type and read them. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Each parser takes a whole string, in any letter case and with space around it, and leaves *out
 * alone on failure. Digits may be grouped in threes by commas, or freely by underscores. */

bool parse_count(const char *string, uint64_t *out);   /* 1,234,567 or 0x12d687 */
bool parse_size(const char *string, uint64_t *bytes);  /* 4096, 64k, 1.5 GiB: powers of 1024 */
bool parse_duration(const char *string, uint64_t *ns); /* 12.5ms, 3 s, 40µs; needs a unit */
bool parse_percent(const char *string, uint64_t *billionths); /* 12.5% */

/* Returned by value, so that format_count(n).text can be an argument to printf. */
struct formatted {
	char text[32];
};

struct formatted format_count(uint64_t count);	   /* 1,234,567 */
struct formatted format_size(uint64_t bytes);	   /* 1.50 MiB */
struct formatted format_duration(uint64_t ns);	   /* 310 us: three digits, in ASCII */
struct formatted format_milliseconds(uint64_t ns); /* 12.099840: exact, and without the unit */

#endif
