/*
 * The engine suite: the same tests for the CPU engine and the GPU, with no server.
 *
 *     engine-suite CASES cpu|gpu [--quick|--hog]
 *
 * --quick leaves out the billion ids, for running under compute-sanitizer.  --hog runs no
 * test, but takes all of the card's memory until its input ends.
 */
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"
#include "server/emulator.h"

#define PROGRAM_BYTES (1 << 20)
#define WORKSPACE_BYTES (512 << 10)

static int tests;
static int failures;

void
report(bool passed, const char *subject, const char *test)
{
    failures += !passed;
    printf("%sok %d - %s: %s\n", passed ? "" : "not ", ++tests, subject, test);
}

Rig
rig_create(const GsDevice *device, uint64_t text_bytes, uint64_t result_bytes)
{
    Rig rig = {.device = device, .job = {.kind = GS_JOB_MATCH, .data_offset = PROGRAM_BYTES}};

    rig.job.marks_offset =
        gs_align_up(PROGRAM_BYTES + text_bytes + GS_COLUMN_PADDING, GS_JOB_ALIGN);
    rig.job.results_offset = gs_align_up(
        rig.job.marks_offset + gs_mark_count(text_bytes) * sizeof(uint32_t), GS_JOB_ALIGN);
    rig.size = rig.job.results_offset + result_bytes;
    rig.buffer = allocate_pages(rig.size);
    rig.column = gs_job_column(&rig.job, rig.buffer);
    require_success(device->attach(rig.buffer, rig.size, WORKSPACE_BYTES, &rig.mirror));
    return rig;
}

void
rig_destroy(Rig *rig)
{
    rig->device->detach(rig->mirror);
    free_pages(rig->buffer, rig->size);
}

static void
carry_on(void)
{
}

const uint32_t *
rig_match(Rig *rig, const GsProgram *program)
{
    void *results = rig->buffer + rig->job.results_offset;

    rig->job.rows = rig->column.rows;
    rig->job.data_size = rig->column.size;
    rig->job.longest_row = rig->column.longest_row;
    require_success(gs_job_is_valid(&rig->job, program, rig->size) ? NULL : "invalid job");
    memset(results, 0x55, gs_job_results_size(&rig->job, program));
    require_success(rig->device->load(rig->mirror, program));
    require_success(rig->device->run(rig->mirror, &rig->job, program));
    gs_cpu_finish(program, &rig->column, results, carry_on);
    return results;
}

static int
hog_memory(const GsDevice *device)
{
    Rig rig = rig_create(device, 256 << 20, 0);

    for (uint64_t size = 256 << 20; size >= 1 << 20; size /= 16)
        for (void *block = &block; block;)
            require_success(device->keep(rig.mirror, size, &block));
    printf("full\n");
    while (getchar() != EOF)
        ;
    return EXIT_SUCCESS;
}

int
main(int argc, char **argv)
{
    require_success(argc >= 3 ? NULL : "usage: engine-suite CASES cpu|gpu [--quick]");

    bool on_gpu = strcmp(argv[2], "gpu") == 0;
    const GsDevice *device = on_gpu ? gs_cuda_device() : gs_emulated_device();
    GsInventory inventory = {0};
    const char *problem = device->open(&inventory);
    Case cases[CASES_MAX];
    int ncases = read_cases(argv[1], cases);

    (void) setvbuf(stdout, NULL, _IOLBF, 0);
    if (problem)
    {
        printf("1..0 # SKIP %s\n", problem);
        return EXIT_SUCCESS;
    }
    if (argc > 3 && strcmp(argv[3], "--hog") == 0)
        return hog_memory(device);
    for (int i = 0; i < ncases; i++)
    {
        test_matching(device, &cases[i]);
        test_searching(device, &cases[i]);
    }
    test_delimiting(device);
    test_rounding(device);
    if (on_gpu && argc == 3)
        test_ids(device, cases, ncases, 1000000000, 68412970);
    else
        test_ids(device, cases, ncases, 1000000, 39600);
    printf("1..%d\n", tests);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
