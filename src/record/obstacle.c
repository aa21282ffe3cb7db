#include "src/record/obstacle.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "src/record/kernel.h"

enum { MOST_NESTED_SCRIPTS = 4, SCRIPT_LINE_BYTES = 256, NAMES_BYTES = 4096 };

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	return KERNEL(pread64, fd, bytes, size, offset) == (long)size;
}

static bool starts_with(const char *string, const char *prefix)
{
	while (*prefix && *string == *prefix)
		string++, prefix++;
	return !*prefix;
}

static bool is_privileged(const char *path)
{
	struct stat status = { 0 };
	KERNEL(stat, path, &status);
	return status.st_mode & (S_ISUID | S_ISGID) ||
	       KERNEL(getxattr, path, "security.capability") >= 0;
}

/* These run-time libraries reserve terabytes at fixed addresses, where Valgrind lives. */
static bool names_sanitizer(int fd, const Elf64_Shdr *strings)
{
	static const char *const marks[] = { "__asan_init", "__tsan_init", "__msan_init" };
	enum { MARK_BYTES = sizeof("__asan_init") };

	for (uint64_t done = 0; done < strings->sh_size; done += NAMES_BYTES - MARK_BYTES) {
		char names[NAMES_BYTES + 1] = "";
		size_t size = MIN(strings->sh_size - done, NAMES_BYTES);
		if (!read_at(fd, names, size, strings->sh_offset + done))
			return false;
		for (const char *name = names; name + MARK_BYTES <= names + size; name++)
			for (size_t i = 0; *name == '_' && i < ARRAY_LEN(marks); i++)
				if (starts_with(name, marks[i]) && !name[MARK_BYTES - 1])
					return true;
	}
	return false;
}

static bool has_sanitizer(int fd, const Elf64_Ehdr *elf)
{
	Elf64_Shdr section = { 0 };
	for (unsigned i = 0; i < elf->e_shnum; i++)
		if (read_at(fd, &section, sizeof(section), elf->e_shoff + i * sizeof(section)) &&
		    section.sh_type == SHT_STRTAB && section.sh_flags & SHF_ALLOC)
			return names_sanitizer(fd, &section);
	return false;
}

static enum obstacle examine_segment(int fd, const Elf64_Phdr *segment)
{
	char loader[SCRIPT_LINE_BYTES] = "";
	if (segment->p_type == PT_INTERP && segment->p_filesz < sizeof(loader) &&
	    read_at(fd, loader, segment->p_filesz, segment->p_offset) &&
	    KERNEL(access, loader, F_OK))
		return OBSTACLE_NO_INTERPRETER;
	if (segment->p_type == PT_LOAD && segment->p_vaddr == VALGRIND_LOAD_ADDRESS)
		return OBSTACLE_VALGRIND;
	return OBSTACLE_NONE;
}

static enum obstacle examine_elf(int fd)
{
	Elf64_Ehdr elf = { 0 };
	if (!read_at(fd, &elf, sizeof(elf), 0) || !starts_with((char *)elf.e_ident, ELFMAG))
		return OBSTACLE_NONE;
	if (elf.e_machine != EM_X86_64 && elf.e_machine != EM_386)
		return OBSTACLE_FOREIGN;
	if (elf.e_ident[EI_CLASS] != ELFCLASS64)
		return OBSTACLE_32_BIT;

	Elf64_Phdr segment = { 0 };
	for (unsigned i = 0; i < elf.e_phnum; i++) {
		if (!read_at(fd, &segment, sizeof(segment), elf.e_phoff + i * sizeof(segment)))
			break;
		enum obstacle obstacle = examine_segment(fd, &segment);
		if (obstacle)
			return obstacle;
	}
	return has_sanitizer(fd, &elf) ? OBSTACLE_SANITIZER : OBSTACLE_NONE;
}

/* The interpreter's path, within `line`; NULL if the file is no script. */
static const char *read_interpreter(int fd, char line[SCRIPT_LINE_BYTES])
{
	long size = KERNEL(pread64, fd, line, SCRIPT_LINE_BYTES - 1, 0);
	line[MAX(size, 0)] = '\0';
	if (!starts_with(line, "#!"))
		return NULL;

	char *path = line + 2;
	while (*path == ' ' || *path == '\t')
		path++;
	char *end = path;
	while (*end && *end != ' ' && *end != '\t' && *end != '\n')
		end++;
	*end = '\0';
	return *path ? path : NULL;
}

enum obstacle find_obstacle(const char *path)
{
	enum obstacle obstacle = OBSTACLE_NONE;
	char line[SCRIPT_LINE_BYTES] = "";
	for (int depth = 0; path && !obstacle && depth <= MOST_NESTED_SCRIPTS; depth++) {
		if (KERNEL(access, path, F_OK))
			return OBSTACLE_NO_INTERPRETER;
		if (is_privileged(path))
			return OBSTACLE_PRIVILEGED;
		int fd = KERNEL(open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			return OBSTACLE_UNREADABLE;
		obstacle = examine_elf(fd);
		path = read_interpreter(fd, line);
		KERNEL(close, fd);
	}
	return obstacle ?: KERNEL(access, OWN_EXECUTABLE, X_OK) ? OBSTACLE_NO_PROC : OBSTACLE_NONE;
}
