/*
 * Bounds the work that a request gives the device at one time, whatever that work is.
 *
 * A request is a list of parts, such as segments, of which only the sizes matter here.  A slice is
 * a run of parts that should take tens of milliseconds, and has a turn of its own (see turns.h).
 * Between turns the server publishes its progress, and gives up if the client has left.
 *
 *     GsSlices slices = gs_slices_plan(...);
 *
 *     while (gs_slice_begin(&slices))
 *     {
 *         ... run slices.count parts from slices.first, with &slices.ticket.turn ...
 *         gs_slice_end(&slices);
 *     }
 */
#ifndef GS_SLICES_H
#define GS_SLICES_H

#include "server/turns.h"

/* What is known of a connection from one request to the next. */
typedef struct GsClient
{
    int socket;
    bool has_left;
    double slice_bytes;    /* what suits its program, by the last slice; 0 until one is timed */
    double verified_bytes; /* the text that its verifiers have been through */
    double verifying_ms;   /* and the time that that took */
} GsClient;

typedef struct GsSlices
{
    GsTicket ticket; /* first, so that GsTurn.renew can find the rest */
    uint32_t first;
    uint32_t count;

    GsClient *client;
    const uint64_t *sizes;
    uint32_t nparts;
    bool has_verifier;
    bool is_short;
    double least_bytes; /* in a slice */
    double most_bytes;
    double wanted_bytes;
    double slice_bytes;
    double slice_done; /* from 0 to 1 */
    double bytes_left; /* in the whole request */
} GsSlices;

/* What a byte of a request costs. */
typedef struct GsWork
{
    double weight; /* as a multiple of its cost in a literal pass */
    bool has_verifier;
    bool has_spans; /* one thread steps through each row, so a slice lasts as long as its longest */
} GsWork;

/* "program" is NULL for work that has none. */
extern GsWork gs_work_of(const GsProgram *program, uint64_t longest_row);

/* The plain text over which the program would take as long as it does over this image. */
extern uint64_t gs_bytes_to_match(const GsProgram *program, const GsImage *image);

/* "sizes" are in bytes, and must outlast the slices. */
extern GsSlices gs_slices_plan(const GsDevice *device, GsClient *client, GsWork work,
                               const uint64_t *sizes, uint32_t nparts);

/* Waits for the next slice's turn.  False if none is left, or client->has_left. */
extern bool gs_slice_begin(GsSlices *slices);
extern void gs_slice_end(GsSlices *slices);

#endif
