#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;
	map->bits = old.slots ? old.bits + 1 : 4;
	map->slots = xcalloc((size_t)1 << map->bits, sizeof(*map->slots));
	map_each(slot, &old)
		*map_probe(map, slot->key) = *slot;
	free(old.slots);
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	assert(value);
	if (!map->slots || 2 * map->count >= (size_t)1 << map->bits)
		grow(map);
	struct map_slot *slot = map_probe(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void map_deinit(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
