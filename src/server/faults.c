#include "server/faults.h"

#include <fcntl.h>
#include <unistd.h>

static const GsDevice *sound;
static int switches;

static bool
is_on(const char *fault)
{
    return faccessat(switches, fault, F_OK, 0) == 0;
}

static const char *
attach(void *buffer, uint64_t size, uint64_t workspace, GsMirror **mirror)
{
    return is_on("full") ? "out of memory" : sound->attach(buffer, size, workspace, mirror);
}

static const char *
keep(GsMirror *mirror, uint64_t size, void **block)
{
    *block = NULL;
    return is_on("full") ? NULL : sound->keep(mirror, size, block);
}

static const char *
run(GsMirror *mirror, const GsJob *job, const GsProgram *program)
{
    const char *problem = sound->run(mirror, job, program);

    return is_on("error") ? "an injected error" : problem;
}

static const char *
search(GsMirror *mirror, const GsSearchJob *job, const GsProgram *program, const GsTarget *targets,
       uint32_t ntargets, uint64_t *nhits)
{
    const char *problem = sound->search(mirror, job, program, targets, ntargets, nhits);

    return is_on("error") ? "an injected error" : problem;
}

const GsDevice *
gs_faulty_device(const GsDevice *device, const char *folder)
{
    static GsDevice faulty;

    sound = device;
    switches = open(folder, O_RDONLY | O_DIRECTORY);
    faulty = *device;
    faulty.attach = attach;
    faulty.keep = keep;
    faulty.run = run;
    faulty.search = search;
    return &faulty;
}
