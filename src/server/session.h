/* What the server keeps for one connection. */
#ifndef GS_SESSION_H
#define GS_SESSION_H

#include "protocol/protocol.h"
#include "server/pool.h"
#include "server/slices.h"

typedef struct GsSession
{
    const GsDevice *device;
    const GsInventory *inventory;
    GsClient client;
    GsBuffer *buffer;

    /* Private copies, which the client cannot change once they are checked. */
    GsProgram *program;
    GsPanel *panel;
    bool mirror_has_panel; /* rather than the program: there is room for one of them */
} GsSession;

#endif
