/* decode/code/image_vdso.c: the vdso that the kernel maps into this very process. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "decode/code/image_search.h"
#include "decode/format/elf_file.h"

/* Its section headers come last, and the kernel maps whole pages. */
static struct bytes own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return (struct bytes){ 0 };
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return (struct bytes){ (const uint8_t *)header, size + -size % getauxval(AT_PAGESZ) };
}

static bool is_running_kernel(const char *release)
{
	struct utsname here;
	return release && !uname(&here) && !strcmp(here.release, release);
}

struct error *image_use_own_vdso(struct image *image)
{
	const struct image_origin *origin = &image->owner->origin;
	struct bytes vdso = own_vdso();
	struct build_id id = elf_file_facts(vdso).build_id;
	bool has_id = image->build_id.size;
	bool is_same = has_id ? build_id_equal(&id, &image->build_id)
			      : !origin->other_host && is_running_kernel(origin->release) &&
					!strcmp(image->path, "[vdso]");
	if (!vdso.size || !is_same)
		return error_new(ERROR_FAILED, "no copy was kept, and this kernel's %s",
				 has_id ? "is another build" : "is not known to be the same");

	image->code =
		(struct image_source){ .bytes = vdso, .origin = xstrdup("the running kernel") };
	if (!has_id)
		image->code.doubt = xstrdup("the recording gives no build id, so only the "
					    "kernel's release was checked");
	else if (origin->other_host)
		image->code.doubt = xstrdup("this is the same build, but a kernel fits its vdso to "
					    "the CPU, and that was another machine's");
	return NULL;
}

uint64_t image_own_vdso_stamp(void)
{
	struct bytes vdso = own_vdso();
	return XXH3_64bits(vdso.at, vdso.size);
}
