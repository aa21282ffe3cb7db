#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;
	map->bits = old.slots ? old.bits + 1 : 4;
	map->slots = xcalloc((size_t)1 << map->bits, sizeof(*map->slots));
	for (size_t i = 0; old.slots && i < (size_t)1 << old.bits; i++)
		if (old.slots[i].value)
			*map_probe(map, old.slots[i].key) = old.slots[i];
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
