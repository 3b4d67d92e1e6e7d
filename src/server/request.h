/* Checking and carrying out requests.  Nothing that a client sends or shares is trusted. */
#ifndef GS_REQUEST_H
#define GS_REQUEST_H

#include "server/session.h"

/* "size" is the message's, which may not be a request's.  Returns NULL, or what went wrong. */
extern const char *gs_answer_request(GsSession *session, const GsRequest *request, size_t size,
                                     GsReply *reply);

/* "client_left": it can no longer touch the buffer. */
extern void gs_end_session(GsSession *session, bool client_left);

#endif
