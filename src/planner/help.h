/* How much gpustr does for a path. */
#ifndef GS_HELP_H
#define GS_HELP_H

#include "nodes/pathnodes.h"

/* In rising order. */
typedef enum GsHelp
{
    GS_NO_HELP,
    GS_STREAMS,
    GS_SEARCHES_INDEX
} GsHelp;

/* The most that it does in the path, or in any below that. */
extern GsHelp gs_help_in(const Path *path);

/* The rows that go into batches, in a path that searches no index. */
extern double gs_streamed_rows(const Path *path);

#endif
