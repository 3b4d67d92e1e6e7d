#ifndef GS_FAULTS_H
#define GS_FAULTS_H

#include "engine/device.h"

/*
 * For tests: the same device, except that it fails while this folder has a file named "error", and
 * has no memory to give while it has one named "full".
 */
extern const GsDevice *gs_faulty_device(const GsDevice *device, const char *folder);

#endif
