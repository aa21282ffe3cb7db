/* decode/code/image_code.c: find the file that held some code, and refuse any other. */
#include <errno.h>
#include <fcntl.h>

#include "decode/code/image_search.h"
#include "decode/format/elf_file.h"

char *image_plain_path(const struct image *image)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(image->path), kept = length - MIN(length, strlen(mark));
	return xstrndup(image->path, strcmp(image->path + kept, mark) ? length : kept);
}

static void list_vmlinux(struct candidates *list)
{
	static const struct {
		const char *before, *after;
	} around_release[] = {
		{ "/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const char *release = list->images->origin.release;
	for (size_t i = 0; release && i < ARRAY_LEN(around_release); i++) {
		CLEANUP(free)
		char *path = xasprintf("%s%s%s", around_release[i].before, release,
				       around_release[i].after);
		candidates_add_path(list, path);
	}
}

void image_list_files(const struct image *image, struct candidates *list)
{
	CLEANUP(free) char *path = image_plain_path(image);
	if (image->named_file)
		candidates_add(list, CANDIDATE_NAMED, "%s", image->named_file);
	candidates_add_cached(list, image->kind == IMAGE_VDSO ? "vdso" : "elf");
	candidates_add_by_id(list, "");
	/* A kernel's debug file is often the whole of vmlinux. */
	candidates_add_by_id(list, ".debug");
	if (image->named_file && !list->id.size)
		return;
	if (image->kind == IMAGE_KERNEL)
		list_vmlinux(list);
	else if (*path == '/')
		candidates_add_path(list, path);
}

static bool has_file(const struct image *image)
{
	return image->named_file || image->kind == IMAGE_FILE || image->kind == IMAGE_VDSO ||
	       image->kind == IMAGE_JITDUMP || image->kind == IMAGE_KERNEL;
}

static struct candidates list_candidates(struct image *image, bool with_server)
{
	struct candidates list = { image->owner, image->build_id };
	if (has_file(image))
		image_list_files(image, &list);
	/* Last, because a local file with the right id spares a download. */
	if (has_file(image) && with_server)
		candidates_add_server(&list, SERVED_EXECUTABLE);
	return list;
}

/* Packages and `cp -p` keep an old modification time, and inode numbers are reused. */
static bool was_written_after(const struct image_source *source, struct timespec time)
{
	struct statx status;
	return time_is_later(source->file.status.st_mtim, time) ||
	       (!statx(AT_FDCWD, source->origin, 0, STATX_BTIME, &status) &&
		status.stx_mask & STATX_BTIME &&
		time_is_later(
			(struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec },
			time));
}

/* Not the device: overlayfs and btrfs show stat another one than they show perf. */
static struct error *check_local(const struct image *image, struct image_source *source)
{
	struct timespec recorded = image->owner->origin.written;
	uint64_t inode = source->file.status.st_ino;
	if (image->kind != IMAGE_KERNEL && strcmp(source->origin, image->path))
		return error_new(ERROR_FAILED,
				 "it was deleted while it ran, so '%s' is another file",
				 source->origin);
	if (image->has_inode && inode != image->file.inode)
		return error_new(ERROR_FAILED,
				 "'%s' is not the file that ran: its inode is %ju, not %ju",
				 source->origin, (uintmax_t)inode, (uintmax_t)image->file.inode);
	/* A jitdump only grows, and may go on growing. */
	if (image->kind == IMAGE_JITDUMP && image->has_inode)
		return NULL;
	if (recorded.tv_sec && was_written_after(source, recorded))
		return error_new(ERROR_FAILED, "'%s' was written after the recording",
				 source->origin);
	static const char *const checks[2][2] = {
		{ "nothing could be checked", "only the date was checked" },
		{ "only the inode was checked", "only the inode and the date were checked" },
	};
	bool has_date = recorded.tv_sec && !image->owner->origin.was_piped;
	source->doubt = xasprintf("the recording gives no build id, so %s",
				  checks[image->has_inode][has_date]);
	return NULL;
}

static struct error *check_build_id(const struct image *image, const struct build_id *found,
				    const char *origin)
{
	if (build_id_equal(found, &image->build_id))
		return NULL;
	return error_new(ERROR_FAILED, "'%s' is another build: its build id is %s, not %s", origin,
			 found->size ? build_id_format(found).text : "absent",
			 build_id_format(&image->build_id).text);
}

static struct error *check_identity(const struct image *image, const struct candidate *candidate,
				    struct image_source *source)
{
	struct elf_facts facts = elf_file_facts(source->bytes);
	bool is_named = candidate->kind == CANDIDATE_NAMED;
	if (facts.is_debug_only)
		return is_named ? error_new(ERROR_FAILED, "'%s' is a debug file, without code",
					    source->origin)
				: candidate_absent();
	/* An old cache keeps kallsyms where a new one keeps a folder. */
	if (!facts.is_elf && candidate->kind == CANDIDATE_CACHED)
		return candidate_absent();
	if (image->build_id.size && (facts.build_id.size || !is_named))
		return check_build_id(image, &facts.build_id, source->origin);
	if (candidate->kind == CANDIDATE_LOCAL)
		return check_local(image, source);
	if (!is_named)
		source->doubt = xstrdup("the recording gives no build id, so the file under "
					"the sysroot is taken on trust");
	return NULL;
}

static struct error *check_code(const struct candidate *candidate, struct image_source *source,
				void *context)
{
	const struct image *image = context;
	TRY(check_identity(image, candidate, source));
	if (image->kind != IMAGE_KERNEL)
		return NULL;
	const char *reference = image->owner->origin.reference;
	if (!elf_file_at_symbol(source->bytes, reference).size)
		return error_new(ERROR_FAILED, "'%s' has no symbol %s to place it by",
				 source->origin, reference);
	return NULL;
}

/* NULL if "no such file" is all that there is to say. */
static char *explain_absence(const struct image *image)
{
	const struct images *images = image->owner;
	if (image->named_file)
		return NULL;
	if (image->kind == IMAGE_ANONYMOUS)
		return xstrdup("it was generated in memory, and no jitdump has its bytes");
	if (image->kind == IMAGE_MODULE)
		return xstrdup("only a copy of kcore shows a module as it was linked");
	if (image->kind == IMAGE_KERNEL_SYMBOL)
		return xstrdup("the kernel generated it, and no copy of kcore has it");
	if (image->kind == IMAGE_KERNEL)
		return xstrdup("there is no copy of kcore, and no matching vmlinux");
	if (image->build_id.size)
		return xstrdup("no file here has its build id");
	if (*image->path != '/')
		return xstrdup("the recording does not carry it");
	if (images->origin.other_host && !images->options.sysroot)
		return xasprintf("it ran on '%s', and has no build id to check a file here by",
				 images->origin.other_host);
	return NULL;
}

static struct error *find_file(struct image *image)
{
	DEINIT(candidates_deinit)
	struct candidates list = list_candidates(image, !image->was_missing);
	return candidates_search(&list, check_code, image, &image->code);
}

static struct error *find_anywhere(struct image *image)
{
	bool is_named = image->named_file;
	if (image_is_of_kernel(image) && !is_named) {
		CLEANUP(error_destroy) struct error *no_kcore = image_find_kcore(image);
		struct error *err = no_kcore ? find_file(image) : NULL;
		if (!err || err->errnum != ENOENT)
			return err;
		error_destroy(err);
		return TAKE(no_kcore);
	}
	CLEANUP(error_destroy) struct error *err = find_file(image);
	return err && image->kind == IMAGE_VDSO && !is_named ? image_use_own_vdso(image)
							     : TAKE(err);
}

struct error *image_find_code(struct image *image)
{
	struct error *err = find_anywhere(image);
	char *reason = err && err->errnum == ENOENT ? explain_absence(image) : NULL;
	if (reason) {
		free(err->message);
		err->message = reason;
	}
	return err;
}

uint64_t image_code_stamp(struct image *image)
{
	DEINIT(candidates_deinit) struct candidates list = list_candidates(image, true);
	return candidates_stamp(&list) + (image->kind == IMAGE_VDSO ? image_own_vdso_stamp() : 0) +
	       !!image->owner->origin.other_host;
}
