/* Wraps a device's calls in the faults that faults.h lists. */
#include "server/faults.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SLICE_BYTES (64 << 10)
#define SLOW_MICROSECONDS 100000
#define INJECTED_ERROR "an injected error"

static const GsDevice *sound;
static int switches;
static _Atomic bool is_scattered;

static bool
is_on(const char *fault)
{
    return faccessat(switches, fault, F_OK, 0) == 0;
}

static const char *
failure(void)
{
    return is_on("error") ? INJECTED_ERROR : sound->failure();
}

static const char *
attach(void *buffer, uint64_t size, uint64_t workspace, GsMirror **mirror)
{
    if (is_on("error"))
        return INJECTED_ERROR;
    return is_on("full") ? "out of memory" : sound->attach(buffer, size, workspace, mirror);
}

static const char *
keep(GsMirror *mirror, uint64_t size, void **block)
{
    *block = NULL;
    is_scattered = is_on("gaps");
    return is_on("full") ? NULL : sound->keep(mirror, size, block);
}

static void
trim(void)
{
    is_scattered = false;
    sound->trim();
}

static uint64_t
arena_size(void)
{
    return is_scattered ? UINT64_MAX / 2 : sound->arena_size();
}

static void
delay(void)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    int slow = openat(switches, "slow", O_WRONLY | O_APPEND);

    if (slow >= 0)
    {
        pthread_mutex_lock(&one_at_a_time);
        if (write(slow, ".", 1) == 1)
            usleep(SLOW_MICROSECONDS);
        pthread_mutex_unlock(&one_at_a_time);
        close(slow);
    }
    if (unlinkat(switches, "stuck", 0) == 0)
        for (;;)
            pause();
}

static const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program, GsTurn *turn)
{
    delay();
    return sound->run(mirror, job, program, turn);
}

static const char *
search(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program,
       const GsRequirement *requirement, const GsTarget *targets, uint32_t ntargets, GsTurn *turn,
       uint64_t *nhits)
{
    delay();
    return sound->search(mirror, job, program, requirement, targets, ntargets, turn, nhits);
}

static const char *
run_panel(GsMirror *mirror, const GsPanel *panel, const GsPanelJob *job, const GsPanelSlice *slice,
          GsTurn *turn, GsPanelTotals *totals)
{
    delay();
    return sound->run_panel(mirror, panel, job, slice, turn, totals);
}

const GsDevice *
gs_faulty_device(const GsDevice *device, const char *folder)
{
    static GsDevice faulty;

    /* A test traces the server to keep it from ending, as a hung driver would. */
    (void) prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

    sound = device;
    switches = open(folder, O_RDONLY | O_DIRECTORY);
    faulty = *device;
    faulty.slice_bytes = SLICE_BYTES;
    faulty.failure = failure;
    faulty.attach = attach;
    faulty.keep = keep;
    faulty.trim = trim;
    faulty.arena_size = arena_size;
    faulty.run = run;
    faulty.search = search;
    faulty.run_panel = run_panel;
    return &faulty;
}
