/*
 * One connection to the GPU server, and the buffer that comes with it.  A failure of the server
 * raises no error: the function returns false, and "problem" says why.
 */
#ifndef GS_CLIENT_CONNECTION_H
#define GS_CLIENT_CONNECTION_H

#include "protocol/protocol.h"

typedef struct GsConnection
{
    bool is_open;
    bool was_refused;
    int socket;
    pid_t server_pid;
    char *buffer;
    uint64 size;
    GsReply reply; /* the last one */
    char problem[GS_MESSAGE_SIZE];
} GsConnection;

/* A closed connection, which is closed again when the current memory context goes. */
extern GsConnection *gs_connection_create(void);

/*
 * Both connect to the server, and the second also gets a buffer.  Without "wait", they fail at once
 * if the server is not running yet.
 */
extern bool gs_connection_connect(GsConnection *connection, bool wait);
extern bool gs_connection_open(GsConnection *connection, uint64 size, uint64 workspace, bool wait);

extern bool gs_connection_send(GsConnection *connection, GsRequest *request);
extern bool gs_connection_wait(GsConnection *connection);
extern bool gs_connection_ask(GsConnection *connection, GsRequest *request);

/* Counts and logs a failure before the CPU takes over, or under gpustr.engine = gpu raises it. */
extern void gs_connection_give_up(GsConnection *connection);

/* How many connections this process has open. */
extern int gs_open_connections(void);

/* Safe at any moment, and during error recovery. */
extern void gs_connection_close(GsConnection *connection);

#endif
