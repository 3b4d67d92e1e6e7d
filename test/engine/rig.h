/* A buffer on a device, with a column in it, and the tests that use one. */
#ifndef RIG_H
#define RIG_H

#include "cases.h"
#include "engine/device.h"

typedef struct Rig
{
    const GsDevice *device;
    GsMirror *mirror;
    char *buffer;
    uint64_t size;
    GsJob job;
    GsColumn column;
    GsTurn turn; /* urgent, and long enough for anything */
} Rig;

/* Set by --quick. */
extern bool is_quick;

extern Rig rig_create(const GsDevice *device, uint64_t text_bytes, uint64_t result_bytes);
extern void rig_destroy(Rig *rig);

/* Runs a program over the column, into results that were filled with rubbish. */
extern const uint32_t *rig_match(Rig *rig, const GsProgram *program);

/* Prints a line of TAP. */
extern void report(bool passed, const char *subject, const char *test);

extern void test_matching(const GsDevice *device, const Case *test);
extern void test_searching(const GsDevice *device, const Case *test);
extern void test_coding(const Case *cases, int ncases);
extern void test_coded_matching(const Case *test, bool on_gpu);
extern void test_delimiting(const GsDevice *device);
extern void test_rounding(const GsDevice *device);
extern void test_panels(const GsDevice *device, const GsInventory *inventory, const Case *cases,
                        int ncases);

/* Counts the numbers below "limit" that are LIKE '%1_0%', shared among clients at once. */
extern void test_ids(const GsDevice *device, const Case *cases, int ncases, uint32_t limit,
                     uint64_t expected);

#endif
