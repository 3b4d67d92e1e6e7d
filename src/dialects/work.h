/* One translation's memory, its budget, and the way out when it refuses the pattern. */
#ifndef GS_WORK_H
#define GS_WORK_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#include "dialects/translate.h"

#define GS_COUNT_OF(array) ((int) (sizeof(array) / sizeof((array)[0])))

typedef struct GsDialectWork
{
    GsForeignDialect dialect;
    const GsTranslationHost *host;
    GsRefusal *refusal;
    size_t spent;
    jmp_buf exit;
} GsDialectWork;

extern _Noreturn void gs_refuse(GsDialectWork *work, GsRefusalKind kind, const char *construct,
                                int position);
extern _Noreturn void gs_refuse_as_complex(GsDialectWork *work);

/*
 * Every loop charges its steps, and every allocation its bytes, to one budget, which thus bounds
 * both time and memory.  Each charge also calls the host's poll, so that it can cancel.
 */
extern void gs_spend(GsDialectWork *work, size_t steps);
extern void *gs_work_allocate(GsDialectWork *work, size_t size);

/* Returns the array, or a copy of it, with room for one more item.  An empty one is NULL. */
extern void *gs_work_grow(GsDialectWork *work, void *items, int count, size_t item_size);

#endif
