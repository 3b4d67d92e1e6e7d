/*
 * Sizes a request's slices, and picks the kind of each one's turn.  The first is sized by the
 * program's passes, and each later one by how long the last took, also in the program's next
 * requests.
 */
#include "server/slices.h"

#include <math.h>
#include <poll.h>

#include "engine/image_match.h"
#include "engine/sets.h"

/* What a slice should take.  Once one has been timed, the next is sized by it. */
#define SLICE_MS 20

/*
 * Limits on that, against GsDevice.slice_bytes.  A smaller slice would leave most of the card idle
 * and end no sooner.  A larger one would take too long if the next segments are slower.
 */
#define LEAST_SLICE_SHARE (1.0 / 64)
#define MOST_SLICE_GROWTH 8

/* The size of a verifier's slices, as a multiple of that. */
#define VERIFIER_SLICE_GROWTH 4

/* A connection's verifiers are confined if they are expected to take longer than this in all. */
#define SLOW_VERIFIER_MS 1000

/* Until one has been timed, they are confined for more text than this. */
#define UNTIMED_BYTES_MAX (16 << 20)

/* A verifier's turns.  Each ends with the card waiting for a few rows, so short ones waste time. */
#define TIMING_TURN_MS 20
#define CONFINED_TURN_MS 80
#define UNCONFINED_TURN_MS 250

/*
 * An automaton may read a long row up to 32 times, and a huge one once for each state, in pieces
 * of up to 64 bytes a state (see cuda/long_rows.cu).  That is too rare to plan on, but a slice must
 * survive it.  With a weight that grows with those pieces, the worst takes about a second.
 */
#define RUN_ON_BYTES_PER_STATE 64
#define RUN_ON_BYTES_PER_WEIGHT 16384

/* The time of a pass, as a multiple of a literal pass's.  A verifier limits its own time. */
static double
pass_weight(const GsPass *pass, uint64_t longest_row)
{
    static const double usual[GS_PASS_VERIFIER + 1] = {
        [GS_PASS_LITERAL] = 1, [GS_PASS_AUTOMATON] = 2, [GS_PASS_TRIE] = 12};

    if (pass->kind != GS_PASS_AUTOMATON)
        return usual[pass->kind];

    double run_on = fmin((double) longest_row,
                         (double) ((const GsAutomaton *) pass)->nstates * RUN_ON_BYTES_PER_STATE);

    return fmax(usual[pass->kind], run_on / RUN_ON_BYTES_PER_WEIGHT);
}

GsWork
gs_work_of(const GsProgram *program, uint64_t longest_row)
{
    if (!program)
        return (GsWork){1, false};

    const GsPass *pass = gs_first_pass(program);
    double weight = 0;

    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
        weight += pass_weight(pass, longest_row);
    return (GsWork){fmax(weight, 1), gs_program_verifier(program) != NULL};
}

uint64_t
gs_bytes_to_match(const GsProgram *program, const GsImage *image)
{
    if (image->kind != GS_IMAGE_CODES)
        return image->text_size;
    return gs_program_suits_codes(program) ? image->text_size / 2 : image->text_size * 2;
}

/* A backend closes its socket when its query is cancelled, as well as when it ends. */
static bool
has_left(GsClient *client)
{
    struct pollfd socket = {.fd = client->socket};

    client->has_left = poll(&socket, 1, 0) > 0 && (socket.revents & POLLHUP) != 0;
    return client->has_left;
}

static bool
verifier_is_slow(const GsSlices *slices)
{
    const GsClient *client = slices->client;

    if (client->verified_bytes == 0)
        return slices->bytes_left > UNTIMED_BYTES_MAX;
    return client->verifying_ms * (1 + slices->bytes_left / client->verified_bytes) >
           SLOW_VERIFIER_MS;
}

static void
begin_turn(GsSlices *slices)
{
    GsTurnKind kind = slices->is_short ? GS_TURN_SHORT : GS_TURN_LONG;
    uint32_t milliseconds = UNCONFINED_TURN_MS;

    if (slices->has_verifier && verifier_is_slow(slices))
    {
        kind = GS_TURN_CONFINED;
        milliseconds = slices->client->verified_bytes == 0 ? TIMING_TURN_MS : CONFINED_TURN_MS;
    }
    gs_turn_begin(&slices->ticket, kind);
    slices->ticket.turn.milliseconds = milliseconds;
}

/* Returns the turn's milliseconds. */
static double
end_turn(GsSlices *slices, double done)
{
    double milliseconds = gs_turn_end(&slices->ticket);
    double bytes = slices->slice_bytes * (done - slices->slice_done);

    slices->slice_done = done;
    slices->bytes_left -= bytes;
    if (slices->has_verifier)
    {
        slices->client->verified_bytes += bytes;
        slices->client->verifying_ms += milliseconds;
    }
    return milliseconds;
}

static bool
renew_turn(GsTurn *turn, double done)
{
    GsSlices *slices = (GsSlices *) turn;

    (void) end_turn(slices, done);
    begin_turn(slices);
    return !has_left(slices->client);
}

GsSlices
gs_slices_plan(const GsDevice *device, GsClient *client, GsWork work, const uint64_t *sizes,
               uint32_t nparts)
{
    GsSlices slices = {.ticket.turn.renew = renew_turn,
                       .client = client,
                       .sizes = sizes,
                       .nparts = nparts,
                       .has_verifier = work.has_verifier,
                       .least_bytes = (double) device->slice_bytes * LEAST_SLICE_SHARE};

    for (uint32_t i = 0; i < nparts; i++)
        slices.bytes_left += (double) sizes[i];
    slices.wanted_bytes = (double) device->slice_bytes / work.weight;
    slices.most_bytes = slices.wanted_bytes * MOST_SLICE_GROWTH;
    if (slices.has_verifier)
        slices.wanted_bytes *= VERIFIER_SLICE_GROWTH;

    /* A smaller slice would wait just as long for a long row, with the rest of the card idle. */
    if (work.has_spans)
        slices.least_bytes = fmax(slices.least_bytes, slices.wanted_bytes);
    slices.is_short = !slices.has_verifier && slices.bytes_left <= slices.wanted_bytes;
    if (!slices.is_short && client->slice_bytes > 0)
        slices.wanted_bytes = client->slice_bytes;
    return slices;
}

bool
gs_slice_begin(GsSlices *slices)
{
    double allowed = fmax(fmin(slices->wanted_bytes, slices->most_bytes), slices->least_bytes);

    if (slices->first == slices->nparts || (!slices->is_short && has_left(slices->client)))
        return false;
    slices->slice_bytes = slices->slice_done = 0;
    for (slices->count = 0; slices->first + slices->count < slices->nparts; slices->count++)
    {
        double bytes = slices->slice_bytes + (double) slices->sizes[slices->first + slices->count];

        if (bytes > allowed && slices->count > 0)
            break;
        slices->slice_bytes = bytes;
    }
    begin_turn(slices);
    return true;
}

/*
 * A verifier's slices stay large.  It interrupts itself, and with one thread for each row it needs
 * the rows of many segments to fill the card.
 */
void
gs_slice_end(GsSlices *slices)
{
    double milliseconds = end_turn(slices, 1);

    if (!slices->has_verifier && !slices->is_short)
        slices->client->slice_bytes = slices->wanted_bytes =
            slices->slice_bytes * SLICE_MS / milliseconds;
    slices->first += slices->count;
}
