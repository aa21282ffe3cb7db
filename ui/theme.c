#include "ui/theme.h"

#include <ini.h>
#include <strings.h>

#include "base/array.h"
#include "base/file.h"
#include "base/number.h"

enum { MOST_CHOICES = 4, MOST_THEME_BYTES = 1 << 20 };

struct colour {
	int count;
	struct choice {
		int value;
		bool is_rgb;
	} choices[MOST_CHOICES]; /* best first */
};

struct look {
	struct colour foreground, background;
	unsigned attributes;
};

struct theme {
	struct look looks[ROLE_RAMP];
	struct colour ramp[RAMP_STEPS];
	int ramp_length;
};

struct named_colour {
	char *name;
	struct colour colour;
};

/* The palette outlasts a file, so that a theme can use the default one's names. */
struct parser {
	struct theme *theme;
	ARRAY(struct named_colour) palette;
	struct error *err; /* the first mistake */
};

static const struct {
	const char *name, *text;
} built_in[] = {
#include "ui/themes.inc"
};

static const char *const role_names[] = {
#define ROLE(constant, name) name,
#include "ui/roles.def"
#undef ROLE
};

static const char *const attribute_names[] = { "bold", "dim", "italic", "underline", "reverse" };

static const char *const colour_names[] = { "black", "red",	"green", "yellow",
					    "blue",  "magenta", "cyan",	 "white" };

#define FIND_NAME(names, name) find_name(names, ARRAY_LEN(names), name)

static int find_name(const char *const *names, int count, const char *name)
{
	while (--count >= 0 && strcasecmp(names[count], name))
		;
	return count;
}

static bool parse_choice(const char *word, struct choice *out)
{
	static const char bright[] = "bright-";
	bool is_bright = !strncasecmp(word, bright, strlen(bright));
	int named = FIND_NAME(colour_names, word + (is_bright ? strlen(bright) : 0));
	uint64_t number;

	if (!strcasecmp(word, "default"))
		*out = (struct choice){ DEFAULT_COLOUR };
	else if (named >= 0)
		*out = (struct choice){ named + 8 * is_bright };
	else if (*word == '#' && strlen(word) == 7 &&
		 strspn(word + 1, "0123456789abcdefABCDEF") == 6)
		*out = (struct choice){ strtol(word + 1, NULL, 16), .is_rgb = true };
	else if (parse_count(word, &number) && number < 256)
		*out = (struct choice){ number };
	else
		return false;
	return true;
}

static struct error *add_choices(const struct parser *parser, struct colour *colour,
				 const char *word)
{
	struct colour added = { .count = 1 };
	size_t i = parser->palette.count;
	while (i && strcasecmp(parser->palette.at[i - 1].name, word))
		i--;
	if (i)
		added = parser->palette.at[i - 1].colour;
	else if (!parse_choice(word, added.choices))
		return error_hint(error_new(ERROR_FAILED, "'%s' is not a colour", word),
				  "use a name from [palette] above it, a name such as cyan or "
				  "bright-red, a number up to 255, #rrggbb, or default");

	if (colour->count + added.count > MOST_CHOICES)
		return error_new(ERROR_FAILED, "a colour can have %d alternatives at most",
				 MOST_CHOICES);
	for (int j = 0; j < added.count; j++)
		colour->choices[colour->count++] = added.choices[j];
	return NULL;
}

/* [COLOUR...] [on COLOUR...], with attributes anywhere */
static struct error *parse_look(const struct parser *parser, const char *value, struct look *look)
{
	*look = (struct look){ 0 };
	struct colour *colour = &look->foreground;
	CLEANUP(free) char *words = xstrdup(value);
	for (char *rest = words, *word; (word = strtok_r(rest, " \t", &rest));) {
		int attribute = FIND_NAME(attribute_names, word);
		if (attribute >= 0)
			look->attributes |= 1u << attribute;
		else if (!strcasecmp(word, "on"))
			colour = &look->background;
		else
			TRY(add_choices(parser, colour, word));
	}
	return NULL;
}

static struct error *set_role(struct parser *parser, const char *name, const char *value)
{
	int role = FIND_NAME(role_names, name);
	if (role < 0)
		return error_hint(error_new(ERROR_FAILED, "there is no role '%s'", name),
				  "themes/default.ini lists them all");
	return parse_look(parser, value, &parser->theme->looks[role]);
}

static struct error *set_colour(struct parser *parser, const char *name, const char *value)
{
	struct look look;
	TRY(parse_look(parser, value, &look));
	if (look.attributes || look.background.count)
		return error_new(ERROR_FAILED, "[palette] takes only colours, not '%s'", value);
	array_add(&parser->palette, { xstrdup(name), look.foreground });
	return NULL;
}

/* Each word is a colour, so alternatives need a name in the palette. */
static struct error *set_ramp(struct parser *parser, const char *name, const char *value)
{
	if (strcasecmp(name, "flame"))
		return error_new(ERROR_FAILED, "there is no ramp '%s', only 'flame'", name);
	struct theme *theme = parser->theme;
	theme->ramp_length = 0;
	CLEANUP(free) char *words = xstrdup(value);
	for (char *rest = words, *word; (word = strtok_r(rest, " \t", &rest));) {
		if (theme->ramp_length == RAMP_STEPS)
			return error_new(ERROR_FAILED, "a ramp has %d colours at most", RAMP_STEPS);
		struct colour *colour = &theme->ramp[theme->ramp_length++];
		*colour = (struct colour){ 0 };
		TRY(add_choices(parser, colour, word));
	}
	return theme->ramp_length ? NULL : error_new(ERROR_FAILED, "a ramp needs a colour");
}

static struct error *set_value(struct parser *parser, const char *section, const char *name,
			       const char *value)
{
	if (!strcasecmp(section, "roles"))
		return set_role(parser, name, value);
	if (!strcasecmp(section, "palette"))
		return set_colour(parser, name, value);
	if (!strcasecmp(section, "ramps"))
		return set_ramp(parser, name, value);
	if (!strcasecmp(section, "theme") && !strcasecmp(name, "name"))
		return NULL;
	return error_new(ERROR_FAILED, "'%s' belongs under [palette], [ramps] or [roles]", name);
}

static int on_value(void *context, const char *section, const char *name, const char *value)
{
	struct parser *parser = context;
	if (!parser->err)
		parser->err = set_value(parser, section, name, value);
	return !parser->err;
}

static int accept_value(void *context, const char *section, const char *name, const char *value)
{
	(void)context, (void)section, (void)name, (void)value;
	return true;
}

static struct error *parse_text(struct parser *parser, const char *name, const char *text)
{
	/* inih gives one line number for either kind of mistake, so syntax has a pass of its own.
	 */
	int line = ini_parse_string(text, accept_value, NULL);
	if (line)
		return error_new(ERROR_FAILED, "%s, line %d: expected [SECTION] or NAME = VALUE",
				 name, line);
	line = ini_parse_string(text, on_value, parser);
	return error_context(TAKE(parser->err), "%s, line %d", name, line);
}

static struct error *parse_file(struct parser *parser, const char *path)
{
	DEINIT(mapped_file_deinit) struct mapped_file file = { 0 };
	TRY(mapped_file_init(&file, path));
	if (file.bytes.size > MOST_THEME_BYTES)
		return error_new(ERROR_FAILED, "'%s' is too large to be a theme", path);

	DEINIT(text_deinit) struct text text = { 0 };
	text_add_bytes(&text, file.bytes.at, file.bytes.size);
	return parse_text(parser, path, text_string(&text));
}

static const char *built_in_text(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(built_in); i++)
		if (!strcmp(built_in[i].name, name))
			return built_in[i].text;
	return NULL;
}

static struct error *parse_named(struct parser *parser, const char *name)
{
	if (strpbrk(name, "/."))
		return parse_file(parser, name);

	CLEANUP(free) char *folder = user_folder_path(FOLDER_CONFIG);
	CLEANUP(free) char *path = xasprintf("%s/themes/%s.ini", folder, name);
	if (!access(path, F_OK))
		return parse_file(parser, path);
	if (built_in_text(name))
		return parse_text(parser, name, built_in_text(name));
	return error_hint(error_new(ERROR_FAILED, "there is no theme '%s'", name),
			  "write it as %s, or give the path of a file", path);
}

static void parser_deinit(struct parser *parser)
{
	array_each(entry, &parser->palette)
		free(entry->name);
	array_deinit(&parser->palette);
}

struct error *theme_open(const char *name, struct theme **out)
{
	CLEANUP(theme_close) struct theme *theme = xcalloc(1, sizeof(*theme));
	DEINIT(parser_deinit) struct parser parser = { .theme = theme };
	TRY(parse_text(&parser, "default", built_in_text("default")));
	TRY(parse_named(&parser, name ?: "default"));
	*out = TAKE(theme);
	return NULL;
}

void theme_close(struct theme *theme)
{
	free(theme);
}

/* A direct-colour terminal reads every number past the first eight as RGB. */
static bool can_show(struct choice choice, int colours)
{
	if (colours >= DIRECT_COLOURS)
		return choice.is_rgb || choice.value < 8;
	return !choice.is_rgb && choice.value < colours;
}

static int choose(const struct colour *colour, int colours, int otherwise)
{
	for (int i = 0; i < colour->count; i++)
		if (can_show(colour->choices[i], colours))
			return colour->choices[i].value;
	return otherwise;
}

static struct style overlay(struct style style, const struct look *look, int colours)
{
	/* Reversed, the colours underneath would turn a bar into patchwork. */
	if ((look->attributes | style.attributes) & REVERSE || look->foreground.count)
		style = (struct style){ DEFAULT_COLOUR, DEFAULT_COLOUR, style.attributes & BOLD };
	return (struct style){
		choose(&look->foreground, colours, style.foreground),
		choose(&look->background, colours, style.background),
		style.attributes | look->attributes,
	};
}

struct style theme_style(const struct theme *theme, const struct cell *cell, int colours)
{
	struct style style = { DEFAULT_COLOUR, DEFAULT_COLOUR, 0 };
	struct look look = theme->looks[cell->role < ROLE_RAMP ? cell->role : ROLE_BAR];
	if (cell->role >= ROLE_RAMP)
		look.background = theme->ramp[(cell->role - ROLE_RAMP) % theme->ramp_length];
	style = overlay(style, &look, colours);
	if (cell->emphasis & EMPHASIS_SELECTED)
		style = overlay(style, &theme->looks[ROLE_SELECTION], colours);
	if (cell->emphasis & EMPHASIS_MATCH)
		style = overlay(style, &theme->looks[ROLE_MATCH], colours);
	return style;
}
