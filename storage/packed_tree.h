/* storage/packed_tree.h: the call tree, from the bytes that tree_pack makes. */
#ifndef STORAGE_PACKED_TREE_H
#define STORAGE_PACKED_TREE_H

#include "base/reader.h"
#include "storage/profile.h"

/* Each thread's nodes are together, and so are each node's children. The caller frees `nodes`,
 * which is never NULL. It ends at the first node that makes no sense. */
struct call_tree tree_unpack(struct bytes packed, size_t thread_count, size_t function_count);

#endif
