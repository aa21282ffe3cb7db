#include "base/heap.h"

#include <stdbool.h>

static bool precedes(struct heap_item a, struct heap_item b)
{
	return a.key != b.key ? a.key < b.key : a.tie < b.tie;
}

void heap_push(struct heap *heap, struct heap_item item)
{
	array_add(&heap->items, item);
	struct heap_item *items = heap->items.at;
	size_t i = heap->items.count - 1;
	for (; i && precedes(item, items[(i - 1) / 2]); i = (i - 1) / 2)
		items[i] = items[(i - 1) / 2];
	items[i] = item;
}

struct heap_item heap_pop(struct heap *heap)
{
	struct heap_item *items = heap->items.at;
	size_t count = --heap->items.count, i = 0;
	struct heap_item least = items[0], moved = items[count];
	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		child += child + 1 < count && precedes(items[child + 1], items[child]);
		if (!precedes(items[child], moved))
			break;
		items[i] = items[child];
	}
	items[i] = moved;
	return least;
}

void heap_deinit(struct heap *heap)
{
	array_deinit(&heap->items);
}
