#include "vectorscan.h"

#ifdef HAVE_VECTORSCAN

#include <hs.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define THREADS 16

typedef struct Share
{
    pthread_t thread;
    const hs_database_t *database;
    bool needs_all;
    const char *first_row;
    const char *end;
    uint64_t hits;
} Share;

typedef struct Row
{
    bool needs_all;
    bool matches;
} Row;

static int
note_match(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
           void *context)
{
    Row *row = context;

    row->matches = true;
    return !row->needs_all;
}

static void *
scan_share(void *argument)
{
    Share *share = argument;
    hs_scratch_t *scratch = NULL;
    uint64_t hits = 0;

    require_success(hs_alloc_scratch(share->database, &scratch) ? "out of memory" : NULL);
    for (const char *row = share->first_row; row < share->end;)
    {
        size_t length = strlen(row);
        Row outcome = {share->needs_all};

        hs_scan(share->database, row, length, 0, scratch, note_match, &outcome);
        hits += outcome.matches;
        row += length + 1;
    }
    share->hits = hits;
    hs_free_scratch(scratch);
    return NULL;
}

static double
now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

static const char *
row_boundary(const GsColumn *column, int share)
{
    const char *text = (const char *) column->text;

    return share == 0 ? text : strchr(text + column->size * share / THREADS - 1, '\0') + 1;
}

bool
vectorscan_accepts(const char *pattern)
{
    hs_database_t *database = NULL;
    hs_compile_error_t *error = NULL;
    bool accepts = hs_compile(pattern, 0, HS_MODE_BLOCK, NULL, &database, &error) == HS_SUCCESS;

    hs_free_database(database);
    hs_free_compile_error(error);
    return accepts;
}

double
time_vectorscan(const char *const *patterns, int count, VectorscanMode mode, const GsColumn *column,
                uint64_t *hits)
{
    hs_database_t *database = NULL;
    hs_compile_error_t *error = NULL;
    unsigned *flags = calloc(count, sizeof(unsigned));
    unsigned *ids = calloc(count, sizeof(unsigned));
    Share shares[THREADS];

    if (!flags || !ids)
        abort();
    for (int i = 0; mode == VECTORSCAN_EACH && i < count; i++)
    {
        flags[i] = HS_FLAG_SINGLEMATCH;
        ids[i] = i;
    }
    if (hs_compile_multi(patterns, flags, ids, count, HS_MODE_BLOCK, NULL, &database, &error) !=
        HS_SUCCESS)
        require_success(error->message);
    free(flags);
    free(ids);
    for (int i = 0; i < THREADS; i++)
        shares[i] = (Share){.database = database,
                            .needs_all = mode != VECTORSCAN_ANY,
                            .first_row = row_boundary(column, i),
                            .end = row_boundary(column, i + 1)};

    double started = now();

    for (int i = 0; i < THREADS; i++)
        pthread_create(&shares[i].thread, NULL, scan_share, &shares[i]);
    *hits = 0;
    for (int i = 0; i < THREADS; i++)
    {
        pthread_join(shares[i].thread, NULL);
        *hits += shares[i].hits;
    }

    double seconds = now() - started;

    hs_free_database(database);
    return seconds;
}

#else

bool
vectorscan_accepts(const char *pattern)
{
    return false;
}

double
time_vectorscan(const char *const *patterns, int count, VectorscanMode mode, const GsColumn *column,
                uint64_t *hits)
{
    *hits = 0;
    return 0;
}

#endif
