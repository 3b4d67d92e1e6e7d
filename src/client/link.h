/*
 * One connection to the GPU server, and the buffer that comes with it.  A failure of the server
 * raises no error: the function returns false, and "problem" says why.
 */
#ifndef GS_LINK_H
#define GS_LINK_H

#include "server/protocol.h"

/* All zeros is a closed link. */
typedef struct GsLink
{
    bool is_open;
    int socket;
    pid_t server_pid;
    char *buffer;
    uint64 size;
    char problem[GS_MESSAGE_SIZE];
} GsLink;

/* Without "wait", fails at once if the server is not running yet.  Close it whatever happens. */
extern bool gs_link_open(GsLink *link, uint64 size, bool wait);

extern bool gs_link_send(GsLink *link, const GsJob *job, uint64 new_program_size);

/* Waits for the job that was sent. */
extern bool gs_link_wait(GsLink *link);

/* Safe at any moment, and during error recovery. */
extern void gs_link_close(GsLink *link);

#endif
