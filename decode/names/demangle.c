#include "decode/names/demangle.h"

#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>
#include <setjmp.h>

#include "base/cleanup.h"

/* libiberty's use of the stack grows with the square of a C++ symbol's length, and back references
 * let a short symbol stand for a name of any size. */
enum { MAX_CXX_SYMBOL = 2048, MAX_NAME = 1 << 16, MAX_NODES = 1 << 18 };

#define DIGITS "0123456789"
#define BASE_36 DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

/* How often `before`, any number of `digits`, and `after` follow each other. */
static size_t count_numbers(const char *symbol, const char *before, const char *digits,
			    const char *after)
{
	size_t count = 0;
	for (const char *at = symbol; (at = strstr(at, before));) {
		at += strlen(before);
		count += starts_with(at + strspn(at, digits), after);
	}
	return count;
}

/* The nodes of one parsed symbol. */
struct tree {
	const struct demangle_component *nodes;
	size_t size_bytes, visits;
};

static void visit(struct tree *tree, const struct demangle_component *node)
{
	/* Leaves keep other things where children would be, and those point outside the tree. */
	if ((uintptr_t)node - (uintptr_t)tree->nodes >= tree->size_bytes ||
	    ++tree->visits > MAX_NODES)
		return;
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		return;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		visit(tree, node->u.s_unary_num.sub);
		return;
	default:
		visit(tree, node->u.s_binary.left);
		visit(tree, node->u.s_binary.right);
	}
}

static bool has_small_tree(const char *symbol, int options)
{
	void *nodes = NULL;
	const struct demangle_component *root =
		cplus_demangle_v3_components(symbol, options, &nodes);
	if (!root)
		return false;
	struct tree tree = { nodes, 2 * strlen(symbol) * sizeof(*root) };
	visit(&tree, root);
	free(nodes);
	return tree.visits <= MAX_NODES;
}

/* The limit on output stops most runaways. These two are silent: the parser tries the template
 * arguments of a conversion twice at each level, and the printer searches whole trees for packs. */
static bool is_tame_cxx(const char *symbol, int options)
{
	if (strstr(symbol, "cv") && count_numbers(symbol, "T", DIGITS, "_I") > 8)
		return false;
	bool expands_packs = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");
	return !expands_packs || count_numbers(symbol, "S", BASE_36, "_") <= 16 ||
	       has_small_tree(symbol, options);
}

struct sink {
	struct text *text;
	jmp_buf full;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct sink *sink = context;
	if (sink->text->length + size > MAX_NAME)
		longjmp(sink->full, 1);
	text_add_bytes(sink->text, piece, size);
}

static bool run(int (*demangler)(const char *, int, demangle_callbackref, void *),
		const char *symbol, int options, struct text *out)
{
	struct sink sink = { .text = out };
	out->length = 0;
	if (setjmp(sink.full))
		return false;
	return demangler(symbol, options, collect, &sink);
}

static bool demangle_cxx(const char *symbol, enum name_form form, struct text *out)
{
	/* A short name needs only the front of the symbol. */
	if (form == NAME_FULL && strlen(symbol) > MAX_CXX_SYMBOL)
		return false;
	CLEANUP(free) char *front = xstrndup(symbol, MAX_CXX_SYMBOL);
	int options = DMGL_NO_RECURSE_LIMIT | DMGL_ANSI | (form == NAME_FULL ? DMGL_PARAMS : 0);
	return is_tame_cxx(front, options) && run(cplus_demangle_v3_callback, front, options, out);
}

/* A binder states how many lifetimes it has, and they are counted out even where none is shown.
 * What looks like a large one may only be part of a hash or a word. It is, if the symbol still
 * parses with another letter in its place. */
static bool demangle_rust(const char *symbol, struct text *out)
{
	if (strlen(symbol) > MAX_NAME)
		return false;
	CLEANUP(free) char *trial = xstrdup(symbol);
	for (char *at = trial; symbol[1] == 'R' && (at = strchr(at + 1, 'G'));)
		if ((at[-1] == 'F' || at[-1] == 'D') && ISALNUM(at[1]) && ISALNUM(at[2]) &&
		    ISALNUM(at[3]))
			*at = 'Z';
	return run(rust_demangle_callback, trial, 0, out) &&
	       (!strcmp(trial, symbol) || run(rust_demangle_callback, symbol, 0, out));
}

static bool is_word(char c)
{
	return ISALNUM(c) || c == '_' || c & 0x80;
}

/* The length of the operator at `at`, if its sign could pass for a bracket; otherwise 0. */
static size_t operator_length(const char *name, const char *at)
{
	static const char word[] = "operator";
	static const char *const signs[] = { "()", "<=>", "<<", "<", ">>", ">" };
	if (*at != *word || !starts_with(at, word) || (at > name && is_word(at[-1])))
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (starts_with(at + strlen(word), signs[i]))
			return strlen(word) + strlen(signs[i]);
	return 0;
}

/* Just past the bracket that closes the one at `open`, or NULL. */
static const char *skip_brackets(const char *open)
{
	size_t angles = 0, others = 0;
	for (const char *at = open; *at; at += operator_length(open, at) ?: 1) {
		/* As in (1)<(2), but not operator()<int>. */
		bool compares = at - open > 2 && at[-1] == ')' && at[-2] != '(';
		if (*at == '(' || *at == '[')
			others++;
		else if ((*at == ')' || *at == ']') && others)
			others--;
		else if (!others && *at == '<' && !compares)
			angles++;
		else if (!others && *at == '>' && at[-1] != '-' && angles)
			angles--;
		if (!angles && !others)
			return at + 1;
	}
	return NULL;
}

/* Just past the arguments, parameters or tag that start at `at`, or NULL if none does. */
static const char *skip_cxx_detail(const char *at)
{
	if (starts_with(at, " <")) /* after operator< */
		return skip_brackets(at + 1);
	if (starts_with(at, " const::"))
		return at + strlen(" const");
	bool opens = *at == '<' || starts_with(at, "[abi:") ||
		     (*at == '(' && !starts_with(at, "(anonymous namespace)"));
	return opens ? skip_brackets(at) : NULL;
}

void shorten_name(struct text *text, const char *name)
{
	for (const char *at = name; *at;) {
		const char *after = at > name ? skip_cxx_detail(at) : NULL;
		if (!after) {
			after = at + (operator_length(name, at) ?: 1);
			text_add_bytes(text, at, after - at);
		}
		at = after;
	}
}

/* The newer mangling writes "<Vec>::push" for what the older, and people, write "Vec::push". */
static void unwrap_type(struct text *text, size_t start)
{
	char *name = text_string(text) + start;
	if (*name != '<')
		return;
	char *close = name + 1;
	while (is_word(*close) || *close == ':')
		close++;
	if (*close != '>')
		return;
	memmove(close, close + 1, strlen(close));
	memmove(name, name + 1, strlen(name));
	text->length -= 2;
}

static void shorten_rust_name(struct text *text, const char *name)
{
	size_t start = text->length;
	for (const char *at = name; *at;) {
		const char *after = NULL;
		if (starts_with(at, "::<") && !starts_with(at, "::<impl "))
			after = skip_brackets(at + 2);
		else if (*at == '<' && at > name && is_word(at[-1]))
			after = skip_brackets(at);
		if (!after)
			text_add_char(text, *at);
		at = after ?: at + 1;
	}
	unwrap_type(text, start);
}

/* Keep ".cold" and ".part.0", which tell functions apart, but not the hashes that LLVM appends. */
static void add_without_hash(struct text *text, const char *at)
{
	while (*at) {
		size_t tag = starts_with(at, ".llvm.") ? 6 : starts_with(at, ".__uniq.") ? 8 : 0;
		if (tag)
			at += tag + strspn(at + tag, BASE_36);
		else
			text_add_char(text, *at++);
	}
}

bool is_mangled(const char *symbol)
{
	return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

void demangle(struct text *text, const char *symbol, enum name_form form)
{
	/* GCC names a file's constructor after its first function. */
	static const char constructor[] = "_GLOBAL__sub_I_";
	if (starts_with(symbol, constructor)) {
		text_add(text, constructor);
		symbol += strlen(constructor);
	}

	DEINIT(text_deinit) struct text name = { 0 };
	/* Rust's older symbols are valid C++ too, so Rust goes first. */
	bool is_rust = is_mangled(symbol) && demangle_rust(symbol, &name);
	bool is_cxx = is_mangled(symbol) && !is_rust && demangle_cxx(symbol, form, &name);

	if (form == NAME_FULL) {
		text_add(text, is_rust || is_cxx ? text_string(&name) : symbol);
	} else if (is_rust) {
		shorten_rust_name(text, text_string(&name));
	} else if (is_cxx) {
		shorten_name(text, text_string(&name));
		add_without_hash(text, strchrnul(symbol, '.'));
	} else {
		add_without_hash(text, symbol);
	}
}
