/* tests/synthesize.c: write a synthetic recording, for the tests that drive the program.
 *
 * usage: synthesize SCRIPT >FILE
 */
#include "base/file.h"
#include "tests/synth.h"
#include "tests/unit.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		return EXIT_FAILURE;
	struct synth *synth = synth_create();
	synth_script(synth, "%s", argv[1]);
	DEINIT(mapped_file_deinit) struct mapped_file file;
	assert_ok(mapped_file_init(&file, synth_path(synth)));
	assert_ok(file_write(STDOUT_FILENO, file.bytes.at, file.bytes.size, "stdout"));
	synth_destroy(synth);
	return EXIT_SUCCESS;
}
