#include "server/emulator.h"

#include <stdlib.h>

struct GsMirror
{
    void *buffer;
};

static const char *
open_device(GsInventory *inventory)
{
    inventory->ncards = 1;
    inventory->cards[0] = (GsCard){.name = "emulator", .memory = 8ULL << 30};
    return NULL;
}

static uint64_t
footprint(uint64_t size)
{
    return size;
}

static const char *
attach(void *buffer, uint64_t size, GsMirror **mirror)
{
    *mirror = malloc(sizeof(GsMirror));
    if (!*mirror)
        return "out of memory";
    (*mirror)->buffer = buffer;
    return NULL;
}

static void
detach(GsMirror *mirror)
{
    free(mirror);
}

static const char *
load(GsMirror *mirror, const GsProgram *program)
{
    return NULL;
}

static const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    gs_job_run_on_cpu(job, program, mirror->buffer, NULL);
    return NULL;
}

const GsDevice *
gs_emulated_device(void)
{
    static const GsDevice device = {open_device, footprint, attach, detach, load, run};

    return &device;
}
