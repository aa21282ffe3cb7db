#include "ui/meter.h"

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / whole : 0;
}

struct label meter_share(uint64_t part, uint64_t whole)
{
	double percent = 100 * share_of(part, whole);
	if (!part || !whole)
		return (struct label){ "" };
	if (percent < 0.05)
		return label_printf("<0.1%%");
	return label_printf("%.*f%%", percent < 99.95, percent);
}

struct label meter_rough(uint64_t count)
{
	if (count < 100000)
		return label_printf("%s", format_count(count).text);
	const char *prefix = "kMGTPE";
	double scaled = count / 1e3;
	for (; scaled >= 999.5; prefix++)
		scaled /= 1e3;
	return label_printf("%.*f %c", (scaled < 9.995) + (scaled < 99.95), scaled, *prefix);
}

enum role meter_role(uint64_t part, uint64_t whole)
{
	double share = share_of(part, whole);
	return share >= 0.5 ? ROLE_HOT : share >= 0.1 ? ROLE_WARM : ROLE_COOL;
}

void meter_bar(struct pen *pen, int cols, uint64_t part, uint64_t whole)
{
	struct pen bar = pen_take(pen, cols);
	int halves = (int)(share_of(MIN(part, whole), whole) * cols * 2 + 0.9);
	for (; halves > 0; halves -= 2)
		pen_put(&bar, meter_role(part, whole), halves > 1 ? "━" : "╸");
	pen->x += cols ? 2 : 0;
}
