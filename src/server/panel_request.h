/* GS_REQUEST_PANEL: runs the session's panel over segments and batches. */
#ifndef GS_PANEL_REQUEST_H
#define GS_PANEL_REQUEST_H

#include "server/session.h"

/* The session has a buffer.  Returns NULL, or what went wrong. */
extern const char *gs_answer_panel(GsSession *session, const GsRequest *request,
                                   GsPanelTotals *totals);

#endif
