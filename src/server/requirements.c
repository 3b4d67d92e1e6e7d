/* Remembers requirements by their programs' bytes, and forgets the oldest first. */
#include "server/requirements.h"

#include <pthread.h>
#include <stdlib.h>

#define ENTRIES 64
#define PROGRAM_BYTES_MAX (1 << 20)

/* The program follows. */
typedef struct Entry
{
    GsRequirement requirement;
    uint32_t program_size;
} Entry;

static struct
{
    pthread_mutex_t lock;
    Entry *entries[ENTRIES];
    uint32_t oldest;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool
recall(const GsProgram *program, GsRequirement *requirement)
{
    bool is_found = false;

    pthread_mutex_lock(&cache.lock);
    for (uint32_t i = 0; i < ENTRIES && cache.entries[i] && !is_found; i++)
    {
        const Entry *entry = cache.entries[i];

        is_found =
            entry->program_size == program->size && memcmp(entry + 1, program, program->size) == 0;
        if (is_found)
            *requirement = entry->requirement;
    }
    pthread_mutex_unlock(&cache.lock);
    return is_found;
}

static void
remember(const GsProgram *program, const GsRequirement *requirement)
{
    Entry *entry =
        program->size <= PROGRAM_BYTES_MAX ? malloc(sizeof(Entry) + program->size) : NULL;

    if (!entry)
        return;
    *entry = (Entry){*requirement, program->size};
    memcpy(entry + 1, program, program->size);
    pthread_mutex_lock(&cache.lock);
    free(cache.entries[cache.oldest]);
    cache.entries[cache.oldest] = entry;
    cache.oldest = (cache.oldest + 1) % ENTRIES;
    pthread_mutex_unlock(&cache.lock);
}

void
gs_find_requirement(const GsProgram *program, GsRequirement *requirement)
{
    if (recall(program, requirement))
        return;

    void *workspace = malloc(gs_derivation_size());

    *requirement = (GsRequirement){.count = 1};
    if (!workspace)
        return;
    gs_derive_requirement(program, requirement, workspace, NULL);
    free(workspace);
    remember(program, requirement);
}
