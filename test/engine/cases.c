#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void
require_success(const char *problem)
{
    if (problem)
    {
        printf("Bail out! %s\n", problem);
        exit(EXIT_FAILURE);
    }
}

void *
allocate_pages(uint64_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    require_success(memory == MAP_FAILED ? "out of memory" : NULL);
    return memory;
}

void
free_pages(void *memory, uint64_t size)
{
    munmap(memory, size);
}

static const char *
next_field(char **line)
{
    require_success(*line ? NULL : "a case has too few fields");
    return strsep(line, "\t");
}

static const GsProgram *
decode_program(const char *hex)
{
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = allocate_pages(size);

    for (size_t i = 0; i < size; i++)
        bytes[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    require_success(gs_program_is_valid((GsProgram *) bytes, size) ? NULL : "invalid program");
    return (GsProgram *) bytes;
}

int
read_cases(const char *path, Case *cases)
{
    static char *contents; /* the cases point into it */
    FILE *file = fopen(path, "r");
    size_t capacity = 0;
    int count = 0;

    require_success(file && getdelim(&contents, &capacity, '\0', file) > 0 ? NULL : "no cases");
    (void) fclose(file);
    for (char *rest = contents; rest && *rest && count < CASES_MAX; count++)
    {
        char *line = strsep(&rest, "\n");
        Case *next = &cases[count];

        next->name = next_field(&line);
        next->ranked = next_field(&line)[0] == '1';
        next->program = decode_program(next_field(&line));
        for (next->npatterns = 0; line && next->npatterns < PATTERNS_MAX; next->npatterns++)
            next->patterns[next->npatterns] = next_field(&line);
    }
    return count;
}
