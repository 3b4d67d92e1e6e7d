/*
 * The engine suite: the same tests for the CPU engine and the GPU, with no PostgreSQL.
 *
 *     engine-suite CASES cpu|gpu [--quick|--panels|--hog|--codes [--quick]]
 *
 * --quick leaves out the billion ids and most small batches, for running under compute-sanitizer.
 * --panels is as quick, and runs only the random panels.
 * --codes runs only the tests of coded columns, which the others leave out.
 * --hog runs no test, but takes all of the card's memory until its input ends.
 */
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"
#include "server/emulator.h"

#define PROGRAM_BYTES (1 << 20)
#define WORKSPACE_BYTES (512 << 10)

bool is_quick;

static int tests;
static int failures;

void
report(bool passed, const char *subject, const char *test)
{
    failures += !passed;
    printf("%sok %d - %s: %s\n", passed ? "" : "not ", ++tests, subject, test);
}

static bool
always_renew(GsTurn *turn, double done)
{
    return true;
}

Rig
rig_create(const GsDevice *device, uint64_t text_bytes, uint64_t result_bytes)
{
    Rig rig = {.device = device,
               .job = {.kind = GS_JOB_MATCH, .data_offset = PROGRAM_BYTES},
               .turn = {true, 0, UINT32_MAX, always_renew}};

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
    rig->device->forget_program(rig->mirror);
    require_success(rig->device->run(rig->mirror, &rig->job, program, &rig->turn));
    gs_cpu_finish(program, &rig->column, results, gs_job_presence(&rig->job, program, rig->buffer),
                  carry_on);
    return gs_job_fill_absent(&rig->job, program, rig->buffer, 0);
}

/* The test's text is mostly filler, which the CPU engine would otherwise never step through. */
static void
test_without_start_filter(const GsDevice *device, Case test)
{
    GsProgram *copy = memcpy(allocate_pages(test.program->size), test.program, test.program->size);
    const GsPass *pass = gs_first_pass(copy);
    bool had_start_filter = false;
    char name[100];

    for (uint32_t i = 0; i < copy->npasses; i++, pass = gs_next_pass(pass))
        if (pass->kind == GS_PASS_AUTOMATON)
        {
            had_start_filter |= ((GsAutomaton *) pass)->has_start_filter != 0;
            ((GsAutomaton *) pass)->has_start_filter = 0;
        }
    (void) snprintf(name, sizeof(name), "%s, with no skipping", test.name);
    test.name = name;
    test.program = copy;
    if (had_start_filter)
        test_matching(device, &test);
    free_pages(copy, copy->size);
}

static void
test_columns(const GsDevice *device, bool on_gpu, const Case *cases, int ncases)
{
    for (int i = 0; i < ncases; i++)
    {
        test_matching(device, &cases[i]);
        test_searching(device, &cases[i]);
        if (!on_gpu)
            test_without_start_filter(device, cases[i]);
    }
    test_delimiting(device);
    test_rounding(device);
    if (on_gpu && !is_quick)
        test_ids(device, cases, ncases, 1000000000, 68412970);
    else
        test_ids(device, cases, ncases, 1000000, 39600);
}

static void
test_codes(bool on_gpu, const Case *cases, int ncases)
{
    if (!on_gpu)
        test_coding(cases, ncases);
    for (int i = 0; i < ncases; i++)
        test_coded_matching(&cases[i], on_gpu);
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
    is_quick = argc > 3 && strcmp(argv[argc - 1], "--codes") != 0;
    if (argc > 3 && strcmp(argv[3], "--codes") == 0)
        test_codes(on_gpu, cases, ncases);
    else
    {
        if (!is_quick || strcmp(argv[3], "--panels") != 0)
            test_columns(device, on_gpu, cases, ncases);
        test_panels(device, &inventory, cases, ncases);
    }
    printf("1..%d\n", tests);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
