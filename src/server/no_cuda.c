/* Linked in place of cuda/ when the build has no nvcc. */
#include "engine/device.h"

static const char *
open_device(GsInventory *inventory)
{
    return "gpustr was built without CUDA, because nvcc was not found";
}

const GsDevice *
gs_cuda_device(void)
{
    static const GsDevice device = {.open = open_device};

    return &device;
}
