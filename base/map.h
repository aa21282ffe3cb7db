/* base/map.h: a hash table from integers to non-zero integers. A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key, value;
};

struct map {
	struct map_slot *slots; /* a value of 0 marks a free one */
	size_t count;
	unsigned bits; /* there are 2^bits slots */
};

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t mask = ((size_t)1 << map->bits) - 1;
	/* The order differs with the size: otherwise, filling a map from another piles keys up. */
	uint64_t hash = key * 0x9e3779b97f4a7c15u;
	size_t i = (hash ^ hash >> map->bits) * 0x9e3779b97f4a7c15u >> (64 - map->bits);
	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

/* 0 if `key` is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->slots ? map_probe(map, key)->value : 0;
}

/* `slot` points to each entry in turn, in no particular order. */
#define map_each(slot, map)                                                    \
	for (const struct map_slot *slot = (map)->slots;                       \
	     slot && slot < (map)->slots + ((size_t)1 << (map)->bits); slot++) \
		if (slot->value)

void map_put(struct map *map, uint64_t key, uint64_t value);
void map_deinit(struct map *map);

#endif
