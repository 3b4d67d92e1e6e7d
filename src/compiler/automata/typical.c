/* The weights of characters, and a sample of rows drawn from them with a fixed seed. */
#include "postgres.h"

#include "common/pg_prng.h"

#include "compiler/automata/typical.h"

#define ASCII_LIMIT 0x80
#define SAMPLE_ROWS 32
#define SAMPLE_ROW_LENGTH 128

/* A range of characters outside ASCII weighs as much as this, whatever its size. */
#define OTHER_WEIGHT 0.001

static double
ascii_weight(int character)
{
    if (character == ' ')
        return 80;
    if ((character >= 'a' && character <= 'z') || (character >= '0' && character <= '9'))
        return 20;
    if (strchr("-_.,:/=", character))
        return 10;
    return character > ' ' && character <= '~' ? 3 : 0.1;
}

double *
gs_typical_shares(const GsCharMap *map)
{
    double *shares = palloc0(sizeof(double) * map->nclasses);
    double total = 0;

    for (int i = 1; i < map->nranges; i++)
    {
        pg_wchar end = gs_charmap_range_end(map, i);
        double weight = end > ASCII_LIMIT ? OTHER_WEIGHT : 0;

        for (pg_wchar character = map->ranges[i].first; character < Min(end, ASCII_LIMIT);
             character++)
            weight += ascii_weight((int) character);
        shares[map->ranges[i].class] += weight;
        total += weight;
    }
    for (int class = 0; class < map->nclasses; class ++)
        shares[class] /= total;
    return shares;
}

static int
draw_class(const double *shares, int nclasses, pg_prng_state *random)
{
    double left = pg_prng_double(random);
    int class = GS_END_CLASS + 1;

    for (; class < nclasses - 1 && left >= shares[class]; class ++)
        left -= shares[class];
    return class;
}

GsMachine *
gs_stricter_filter(GsMachine *first, GsMachine *second)
{
    if (!first || !second)
        return first ? first : second;

    GsMachine *machines[] = {first, second};
    const double *shares = gs_typical_shares(first->map);
    int passed[2] = {0};
    pg_prng_state random;

    pg_prng_seed(&random, 0);
    for (int row = 0; row < SAMPLE_ROWS; row++)
    {
        int states[] = {first->start, second->start};
        bool passes[2] = {false};

        for (int i = 0; i <= SAMPLE_ROW_LENGTH; i++)
        {
            int class = i < SAMPLE_ROW_LENGTH ? draw_class(shares, first->map->nclasses, &random)
                                              : GS_END_CLASS;

            for (int side = 0; side < 2; side++)
            {
                states[side] = gs_machine_row(machines[side], states[side])[class];
                passes[side] |= machines[side]->outputs[states[side]] != NULL;
            }
        }
        passed[0] += passes[0];
        passed[1] += passes[1];
    }
    gs_machine_free(passed[1] < passed[0] ? first : second);
    return passed[1] < passed[0] ? second : first;
}
