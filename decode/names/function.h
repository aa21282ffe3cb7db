/* decode/names/function.h: the functions of an image.
 *
 * Every offset of an image lies in exactly one function, or in one stretch between functions. Any
 * thread may call anything here, and no answer depends on what was asked before. Functions and
 * their names keep their addresses while the recording is open. Names are untrusted text.
 */
#ifndef DECODE_NAMES_FUNCTION_H
#define DECODE_NAMES_FUNCTION_H

#include <stdbool.h>
#include <stdint.h>

struct image;

enum function_kind {
	FUNCTION_NORMAL,
	FUNCTION_STUB,	  /* a PLT entry, a retpoline or a return thunk */
	FUNCTION_BINDER,  /* the first entry of .plt, which leads to the lazy resolver */
	FUNCTION_PART,	  /* code such as .cold, which runs in another function's frame */
	FUNCTION_UNKNOWN, /* a stretch between known functions */
};

struct function {
	struct image *image;
	uint64_t offset, end; /* in the image */
	enum function_kind kind;
	bool is_named; /* by a symbol, not just by its place */
};

/* Never NULL. The first call for an image reads its symbols; later ones search them. */
const struct function *function_at(struct image *image, uint64_t offset);

/* The same, except in an UNKNOWN stretch. There a call proves that a function starts at `offset`,
 * and this gives one that runs to the end of the stretch: NORMAL, or STUB if it is a retpoline.
 * function_at never returns those. */
const struct function *function_called_at(struct image *image, uint64_t offset);

/* The function that a PART was split from, if its name tells; otherwise `function` itself. */
const struct function *function_owner(const struct function *function);

/* Short, as "std::vector::push_back" or "puts@plt"; "libz.so.1+0x3b40" if it has no name.
 * Overloads and instances of a template share one. Never NULL. */
const char *function_name(const struct function *function);

/* With parameters and template arguments. Never NULL. */
const char *function_full_name(const struct function *function);

/* The mangled symbol without its version, or NULL. PLT entries have none. It costs nothing.
 * Of aliases it is the best known: "longjmp", not "siglongjmp" or "__libc_longjmp". */
const char *function_symbol(const struct function *function);

/* Where an exception lands that is thrown through the call which returns to `return_offset`.
 * False if it passes that frame by. It searches the caller's table of call sites. */
bool function_landing_pad(struct image *image, uint64_t return_offset, uint64_t *pad_offset);

#endif
