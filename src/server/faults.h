/*
 * For tests: a device that behaves as another does, except while a folder has a file of one of
 * these names.
 *
 *     error  Every call finds that the device has failed.
 *     full   It has no memory to give.
 *     gaps   A new block fits no gap in its arena, which grows past any limit until trimmed.
 *     slow   Batches and slices run one by one, take 0.1 s each, and add a byte to the file.
 *     stuck  The next batch or slice removes the file, and never ends.
 *
 * Its slices are a quarter of a megabyte at most, so that a small index has many.
 */
#ifndef GS_FAULTS_H
#define GS_FAULTS_H

#include "engine/device.h"

extern const GsDevice *gs_faulty_device(const GsDevice *device, const char *folder);

#endif
