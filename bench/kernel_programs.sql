-- Prints the kernel benchmark's cases, in the format of test/engine/cases.h.  The patterns that
-- follow each program are for Vectorscan.  bench/texts.cu plants the words that they look for.
CREATE FUNCTION pg_temp.program(text[], text, boolean) RETURNS bytea
    AS 'gpustr', 'gpustr_program' LANGUAGE C STRICT;

SELECT concat_ws(E'\t', name, 0, encode(pg_temp.program(patterns, kind, false), 'hex'),
                 array_to_string(coalesce(for_vectorscan, patterns), E'\t'))
FROM (VALUES
    ('contains, 0.1% hit', 'contains', '{seldom}'::text[], NULL::text[]),
    ('contains, 50% hit', 'contains', '{often}', NULL),
    ('25 needles', 'contains', string_to_array(:'keywords', E'\n'), NULL),
    ('LIKE with _', 'like', '{%time_ut%}', '{time.ut}'),
    ('LIKE with inner %', 'like', '{%timeout%refused%denied%}', '{timeout.*refused.*denied}'),
    ('ILIKE', 'ilike', '{%timeout%}', '{(?i)timeout}'),
    ('regex', 'regex', ARRAY['(timeout|refused|denied) [a-z]+ [a-e]{3}'], NULL)
) AS cases (name, kind, patterns, for_vectorscan);

-- The last is only for the test of growth.  One of its rules needs its NFA for the whole row.
SELECT concat_ws(E'\t', '41 rules', 0, encode(pg_temp.program(patterns, 'regex', false), 'hex'), 'unused')
FROM array_append(ARRAY(SELECT 'absent' || n || '.{0,200}x' FROM generate_series(1, 40) n),
                  'timeout.{200}refused.{200}denied') patterns;
