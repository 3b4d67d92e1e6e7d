/*
 * A set of NFA states, with a bit for each.  Unlike a Bitmapset it keeps the size that it was made
 * with, so sets can lie side by side in an array, and be interned by their bytes.
 */
#ifndef GS_STATE_SET_H
#define GS_STATE_SET_H

typedef uint64 GsStateWord;

#define GS_STATES_PER_WORD 64

static inline bool
gs_states_has(const GsStateWord *set, int state)
{
    return (set[state / GS_STATES_PER_WORD] >> (state % GS_STATES_PER_WORD)) & 1;
}

static inline void
gs_states_add(GsStateWord *set, int state)
{
    set[state / GS_STATES_PER_WORD] |= (GsStateWord) 1 << (state % GS_STATES_PER_WORD);
}

static inline void
gs_states_drop(GsStateWord *set, int state)
{
    set[state / GS_STATES_PER_WORD] &= ~((GsStateWord) 1 << (state % GS_STATES_PER_WORD));
}

#endif
