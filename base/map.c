#include "base/map.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;
	map->bits = old.slots ? old.bits + 1 : 4;
	/* Not calloc: a page that is read before it is written faults twice, and stops all cores.
	 */
	size_t size = sizeof(*map->slots) << map->bits;
	map->slots = xmalloc(size);
	explicit_bzero(map->slots, size);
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
