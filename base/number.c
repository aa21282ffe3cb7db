#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

struct unit {
	const char *name;
	uint64_t scale;
};

static const char *skip_space(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static size_t count_digits(const char *at)
{
	return strspn(at, "0123456789");
}

/* A comma needs exactly three digits after it, so that a decimal comma is refused, not misread. */
static bool is_separator(const char *at)
{
	return (*at == '_' && count_digits(at + 1)) || (*at == ',' && count_digits(at + 1) == 3);
}

/* Read digits / divisor. Returns the rest of the string, or NULL. */
static const char *read_decimal(const char *at, unsigned __int128 *digits, uint64_t *divisor)
{
	bool in_fraction = false, any = false;
	for (*digits = 0, *divisor = 1;; at++) {
		if (isdigit((unsigned char)*at)) {
			if (*digits > UINT64_MAX || *divisor > UINT64_MAX / 10)
				return NULL;
			*digits = *digits * 10 + (*at - '0');
			*divisor *= in_fraction ? 10 : 1;
			any = true;
		} else if (*at == '.' && !in_fraction) {
			in_fraction = true;
		} else if (in_fraction && *at == ' ' && count_digits(at + 1) == 3) {
			continue; /* 12.099 840, as the explorer shows it */
		} else if (!any || !is_separator(at) || (*at == ',' && *digits == 0)) {
			return any ? at : NULL;
		}
	}
}

static bool is_word(const char *at, const char *word)
{
	size_t length = strlen(word);
	return !strncasecmp(at, word, length) && !*skip_space(at + length);
}

static bool parse_scaled(const char *string, const struct unit *units, uint64_t *out)
{
	unsigned __int128 digits;
	uint64_t divisor;
	const char *rest = read_decimal(skip_space(string), &digits, &divisor);
	if (!rest)
		return false;

	for (rest = skip_space(rest); units->name; units++) {
		unsigned __int128 value = digits * units->scale / divisor;
		if (is_word(rest, units->name) && value <= UINT64_MAX) {
			*out = value;
			return true;
		}
	}
	return false;
}

static bool parse_hex(const char *digits, uint64_t *out)
{
	const char *end = digits + strspn(digits, "0123456789abcdefABCDEF");
	errno = 0;
	uint64_t value = strtoull(digits, NULL, 16);
	if (end == digits || errno || *skip_space(end))
		return false;
	*out = value;
	return true;
}

bool parse_count(const char *string, uint64_t *out)
{
	static const struct unit units[] = { { "", 1 }, { 0 } };
	string = skip_space(string);
	if (!strncasecmp(string, "0x", 2))
		return parse_hex(string + 2, out);
	return !strchr(string, '.') && parse_scaled(string, units, out);
}

bool parse_size(const char *string, uint64_t *bytes)
{
#define SPELLINGS(letter, bits)                                     \
	{ letter, 1ull << (bits) }, { letter "b", 1ull << (bits) }, \
	{                                                           \
		letter "ib", 1ull << (bits)                         \
	}
	static const struct unit units[] = {
		{ "", 1 },
		{ "b", 1 },
		SPELLINGS("k", 10),
		SPELLINGS("m", 20),
		SPELLINGS("g", 30),
		SPELLINGS("t", 40),
		{ 0 },
	};
#undef SPELLINGS
	return parse_scaled(string, units, bytes);
}

bool parse_duration(const char *string, uint64_t *ns)
{
	/* Keyboards give the micro sign or the Greek letter. */
	static const struct unit units[] = {
		{ "ns", 1 },	   { "us", 1000 },	{ "\u00b5s", 1000 },	{ "\u03bcs", 1000 },
		{ "ms", 1000000 }, { "s", 1000000000 }, { "min", 60000000000 }, { 0 },
	};
	return parse_scaled(string, units, ns);
}

bool parse_percent(const char *string, uint64_t *billionths)
{
	static const struct unit units[] = { { "%", 10000000 }, { 0 } };
	return parse_scaled(string, units, billionths);
}

struct formatted format_count(uint64_t count)
{
	char digits[21];
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct formatted out = { 0 };
	char *end = out.text;
	for (const char *digit = digits; *digit; digit++) {
		*end++ = *digit;
		if (--left && left % 3 == 0)
			*end++ = ',';
	}
	return out;
}

/* Three significant digits, in the first of `names` that keeps the number below a thousand. */
static struct formatted format_scaled(uint64_t amount, double step, const char *const *names)
{
	double value = amount;
	size_t unit = 0;
	for (; value >= 999.5 && names[unit + 1]; unit++)
		value /= step;

	int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	struct formatted out;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, names[unit]);
	return out;
}

struct formatted format_size(uint64_t bytes)
{
	return format_scaled(bytes, 1024,
			     (const char *[]){ "B", "KiB", "MiB", "GiB", "TiB", NULL });
}

struct formatted format_duration(uint64_t ns)
{
	return format_scaled(ns, 1000, (const char *[]){ "ns", "us", "ms", "s", NULL });
}

struct formatted format_milliseconds(uint64_t ns)
{
	struct formatted out;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%06" PRIu64, ns / 1000000, ns % 1000000);
	return out;
}
