/* tests/ui_sample.c: write the recording of tests/rig.h to stdout, for tests/explorer_test.py. */
#include "base/file.h"
#include "tests/rig.h"

int main(void)
{
	struct synth *synth = synth_create();
	synth_script(synth, "%s", rig_incident);
	DEINIT(mapped_file_deinit) struct mapped_file file = { 0 };
	assert_ok(mapped_file_init(&file, synth_path(synth)));
	assert_ok(file_write(STDOUT_FILENO, file.bytes.at, file.bytes.size, "stdout"));
	synth_destroy(synth);
	return 0;
}
