/* A backend's view of the GPU server's life. */
#ifndef GS_CLIENT_SERVER_H
#define GS_CLIENT_SERVER_H

#include "client/shared.h"

/*
 * Starts the server if it is not running and its back-off is over.  With "wait", returns once it
 * runs or is known to be unavailable.
 */
extern void gs_server_request(bool wait, GsServerStatus *status);

extern bool gs_server_is_running(void);

/*
 * The GPU memory that index segments can count on, or 0 if a query should expect no GPU.  Waits
 * for the server only if it has never been tried.
 */
extern uint64 gs_server_resident_limit(void);

/* Asks the supervisor to kill this server. */
extern void gs_server_report_hang(pid_t pid);

#endif
