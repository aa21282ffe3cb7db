/* The packet encoder against libipt's packet decoder, and the file writer's failures. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <intel-pt.h>
#include <sys/mman.h>

#include "decode/code/image_writer.h"
#include "decode/format/pt_writer.h"

static const struct perf_event_attr event = { .size = sizeof(event) };

/* Returns how many packets there are between `begin` and `end`. */
static size_t read_packets(uint8_t *begin, uint8_t *end, struct pt_packet *packets, size_t most)
{
	struct pt_config config = { .size = sizeof(config), .begin = begin, .end = end };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	assert_int_equal(pt_pkt_sync_set(decoder, 0), 0);
	size_t count = 0;
	int status = 0;
	while (count < most &&
	       (status = pt_pkt_next(decoder, &packets[count], sizeof(*packets))) > 0)
		count++;
	pt_pkt_free_decoder(decoder);
	assert_int_equal(status, -pte_eos);
	return count;
}

static uint64_t round_trip(uint64_t history)
{
	uint8_t bytes[8 + PT_WRITER_SLACK];
	struct pt_writer pt = { .at = bytes };
	pt_write_branches(&pt, history);

	struct pt_packet packets[9] = { 0 };
	size_t count = read_packets(bytes, pt.at, packets, ARRAY_LEN(packets));
	uint64_t found = PT_NO_BRANCHES;
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(packets[i].type, ppt_tnt_8);
		assert_int_not_equal(packets[i].payload.tnt.bit_size, 0);
		found = found << packets[i].payload.tnt.bit_size | packets[i].payload.tnt.payload;
	}
	return found;
}

static void histories_of_every_length_survive(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (int length = 0; length <= PT_MOST_BRANCHES; length++) {
		uint64_t stop = 1ull << length;
		assert_int_equal(round_trip(stop), stop);
		assert_int_equal(round_trip(2 * stop - 1), 2 * stop - 1);
		for (int i = 0; i < 100; i++) {
			random = random * 6364136223846793005u + 1;
			uint64_t history = stop | (random >> 16) % stop;
			assert_int_equal(round_trip(history), history);
		}
	}
}

static void addresses_take_the_shortest_form(void **state)
{
	(void)state;
	static const struct {
		uint64_t ip;
		enum pt_ip_compression form;
		uint64_t payload;
	} steps[] = {
		{ 0x7f0012345678, pt_ipc_sext_48, 0x7f0012345678 },
		{ 0x7f001234a987, pt_ipc_update_16, 0xa987 },
		{ 0x7f001235a987, pt_ipc_update_32, 0x1235a987 },
		{ 0xffffffffff600000, pt_ipc_sext_48, 0xffffff600000 },
		{ 0x4141414141414141, pt_ipc_full, 0x4141414141414141 },
	};
	uint8_t bytes[64];
	struct pt_writer pt = { .at = bytes };
	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		pt_write_ip(&pt, PT_TIP, steps[i].ip);

	struct pt_packet packets[ARRAY_LEN(steps) + 1] = { 0 };
	assert_int_equal(read_packets(bytes, pt.at, packets, ARRAY_LEN(packets)), ARRAY_LEN(steps));
	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		assert_int_equal(packets[i].payload.ip.ipc, steps[i].form);
		assert_int_equal(packets[i].payload.ip.ip, steps[i].payload);
	}
}

static void a_failed_write_leaves_the_header_true(void **state)
{
	(void)state;
	CLEANUP(close) int fd = memfd_create("recording", MFD_ALLOW_SEALING);
	CLEANUP(perf_writer_destroy)
	struct perf_writer *writer = perf_writer_create(fd, "recording", &event, 1);
	assert_null(perf_writer_flush(writer));
	uint64_t size = perf_writer_size(writer);

	assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW), 0);
	perf_write_meta(writer, "key", "value");
	CLEANUP(error_destroy) struct error *err = perf_writer_flush(writer);
	assert_int_equal(err ? err->errnum : 0, EPERM);

	struct perf_file_header header;
	assert_int_equal(pread(fd, &header, sizeof(header), 0), sizeof(header));
	assert_int_equal(header.data.offset + header.data.size, size);
}

/* The errno of storing a file with these contents, or 0. */
static int store(struct bytes contents, uint64_t most_bytes)
{
	CLEANUP(close) int fd = memfd_create("recording", 0);
	CLEANUP(close) int file = memfd_create("file", 0);
	assert_null(file_write(file, contents.at, contents.size, "file"));
	CLEANUP(perf_writer_destroy)
	struct perf_writer *out = perf_writer_create(fd, "", &event, 1);
	CLEANUP(image_writer_destroy) struct image_writer *images = NULL;
	assert_null(image_writer_create(out, &images));

	struct perf_file_id id;
	CLEANUP(error_destroy)
	struct error *err = image_writer_add(images, file, "f", most_bytes, &id);
	return err ? err->errnum : 0;
}

static void odd_files_are_stored_or_refused(void **state)
{
	(void)state;
	struct {
		Elf64_Ehdr header;
		Elf64_Shdr names;
	} elf = { { .e_ident = ELFMAG "\2", .e_shoff = sizeof(elf.header), .e_shnum = 1 },
		  { .sh_type = SHT_PROGBITS, .sh_name = -1, .sh_offset = 64, .sh_size = 8 } };
	assert_int_equal(store(BYTES_OF(elf), sizeof(elf)), 0);
	assert_int_equal(store(BYTES_OF(elf), sizeof(elf) - 1), EFBIG);
	elf.names.sh_size = -1;
	assert_int_equal(store(BYTES_OF(elf), sizeof(elf)), 0);
	elf.header.e_shoff = -8;
	assert_int_equal(store(BYTES_OF(elf), sizeof(elf)), 0);
	elf.header.e_ident[0] = '#';
	assert_int_equal(store(BYTES_OF(elf), sizeof(elf)), ENOEXEC);
	assert_int_equal(store(string_bytes(ELFMAG), sizeof(elf)), ENOEXEC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(histories_of_every_length_survive),
		cmocka_unit_test(addresses_take_the_shortest_form),
		cmocka_unit_test(a_failed_write_leaves_the_header_true),
		cmocka_unit_test(odd_files_are_stored_or_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
