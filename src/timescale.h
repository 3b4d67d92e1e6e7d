/*
 * What gpustr knows of TimescaleDB's catalog.  A hypertable is an empty parent, and its chunks are
 * the tables that inherit from it.  Nothing here links to that library or needs its headers.
 */
#ifndef GS_TIMESCALE_H
#define GS_TIMESCALE_H

#include "datatype/timestamp.h"

/* Monday, 3 January 2000, from which time_bucket counts unless it is given an origin. */
#define GS_TIME_BUCKET_ORIGIN (2 * USECS_PER_DAY)

typedef enum GsTimeBucket
{
    GS_NO_TIME_BUCKET,
    GS_TIME_BUCKET,        /* time_bucket(width, time [, origin]) */
    GS_TIME_BUCKET_IN_ZONE /* time_bucket(width, time, zone, origin, offset) */
} GsTimeBucket;

/* Whether TimescaleDB is at work in this session. */
extern bool gs_has_timescale(void);

/* True of every hypertable and chunk, and of other inherited tables in a database that has them. */
extern bool gs_may_be_hypertable(Oid table);

extern GsTimeBucket gs_time_bucket_kind(Oid function);

#endif
