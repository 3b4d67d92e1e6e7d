/* With a billion ids each client's share is over 2^31 bytes, which it sends in one call. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "rig.h"

#define CLIENTS 4
#define ROUNDS 10
#define ID_BYTES_MAX 10

typedef struct Client
{
    pthread_t thread;
    const GsDevice *device;
    const GsProgram *programs[2];
    uint32_t first;
    uint32_t count;
    uint64_t hits[ROUNDS][2];
} Client;

static pthread_barrier_t all_ready;

static void
add_id(GsColumn *column, uint32_t id)
{
    char digits[ID_BYTES_MAX];
    char *start = digits + sizeof(digits);

    do
        *--start = (char) ('0' + id % 10);
    while ((id /= 10) != 0);
    gs_column_append(column, start, digits + sizeof(digits) - start);
}

static void *
run_client(void *argument)
{
    Client *client = argument;
    uint64_t result_bytes = gs_results_size(1, client->count);
    Rig rig = rig_create(client->device, (uint64_t) client->count * ID_BYTES_MAX, result_bytes);

    for (uint32_t i = 0; i < client->count; i++)
        add_id(&rig.column, client->first + i);
    for (int round = 0; round < ROUNDS; round++)
        for (int form = 0; form < 2; form++)
        {
            pthread_barrier_wait(&all_ready);

            const uint32_t *results = rig_match(&rig, client->programs[form]);

            for (uint64_t i = 0; i < result_bytes / sizeof(uint32_t); i++)
                client->hits[round][form] += __builtin_popcount(results[i]);
        }
    printf("# a client sent %" PRIu64 " bytes in each call\n", rig.column.size);
    rig_destroy(&rig);
    return NULL;
}

static const GsProgram *
program_named(const Case *cases, int ncases, const char *name)
{
    for (int i = 0; i < ncases; i++)
        if (strcmp(cases[i].name, name) == 0)
            return cases[i].program;
    require_success("a case for the ids is missing");
    return NULL;
}

void
test_ids(const GsDevice *device, const Case *cases, int ncases, uint32_t limit, uint64_t expected)
{
    static const char *const names[] = {"ids as LIKE", "ids as regex"};
    Client clients[CLIENTS];
    char description[100];

    pthread_barrier_init(&all_ready, NULL, CLIENTS);
    for (int i = 0; i < CLIENTS; i++)
    {
        clients[i] = (Client){.device = device,
                              .programs = {program_named(cases, ncases, names[0]),
                                           program_named(cases, ncases, names[1])},
                              .first = limit / CLIENTS * i,
                              .count = limit / CLIENTS};
        pthread_create(&clients[i].thread, NULL, run_client, &clients[i]);
    }
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i].thread, NULL);

    (void) snprintf(description, sizeof(description),
                    "%" PRIu64 " of %u, from %d clients at once, %d times", expected, limit,
                    CLIENTS, ROUNDS);
    for (int form = 0; form < 2; form++)
    {
        bool passed = true;

        for (int round = 0; round < ROUNDS; round++)
        {
            uint64_t hits = 0;

            for (int i = 0; i < CLIENTS; i++)
                hits += clients[i].hits[round][form];
            passed &= hits == expected;
        }
        report(passed, names[form], description);
    }
}
