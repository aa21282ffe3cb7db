#include "src/report.h"

#include <stdio.h>

#include "base/text.h"

static void print_line(const char *prefix, const char *message)
{
	CLEANUP(free) char *escaped = text_escape(message);
	fprintf(stderr, "%s: %s\n", prefix, escaped);
}

void report(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	CLEANUP(free) char *message = xvasprintf(format, args);
	va_end(args);
	print_line("ptscope", message);
}

void report_error(const struct error *err)
{
	print_line("ptscope", err->message);
	if (err->hint)
		print_line("hint", err->hint);
}
