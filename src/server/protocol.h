/*
 * How backends talk to the GPU server.
 *
 * A connection is one shared buffer.  Its first request is GS_REQUEST_ATTACH, whose reply carries
 * the buffer's descriptor.  Each later one runs a job in that buffer, and gets its reply when the
 * results are there.  Closing the connection gives the buffer back, and the server reuses it only
 * once its last job has ended, so a late result reaches no one.
 *
 * Messages are single SOCK_SEQPACKET packets.  A failed request ends the connection.
 */
#ifndef GS_PROTOCOL_H
#define GS_PROTOCOL_H

#include "engine/device.h"

/* Changes whenever a message or a program changes its layout. */
#define GS_PROTOCOL_VERSION 1

#define GS_BUFFER_SIZE_MAX (4ULL << 30)

typedef enum GsRequestKind
{
    GS_REQUEST_ATTACH = 1,
    GS_REQUEST_RUN
} GsRequestKind;

typedef struct GsRequest
{
    uint32_t version;
    uint32_t kind;

    /* GS_REQUEST_ATTACH */
    uint64_t buffer_size;
    uint64_t memory_limit; /* the most device memory to hold; 0 for the default */

    /* GS_REQUEST_RUN */
    uint64_t program_size; /* of a new program at the buffer's start; 0 keeps the last */
    GsJob job;
} GsRequest;

typedef struct GsReply
{
    char problem[GS_MESSAGE_SIZE]; /* empty on success */
} GsReply;

#endif
