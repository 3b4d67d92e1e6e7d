-- Prints the cases that codes-bench runs on logs, in the format of test/engine/cases.h.
CREATE FUNCTION pg_temp.program(text[], text, boolean) RETURNS bytea
    AS 'gpustr', 'gpustr_program' LANGUAGE C STRICT;

SELECT concat_ws(E'\t', name, ranked::int, encode(pg_temp.program(patterns, kind, ranked), 'hex'), 'unused')
FROM (VALUES
    ('a rare word', 'like', false, '{%Traceback%}'::text[]),
    ('a common word', 'like', false, '{%closing because%}'),
    ('ILIKE', 'ilike', false, '{%error%}'),
    ('LIKE with _', 'like', false, '{%1_0%}'),
    ('LIKE with inner %', 'like', false, '{%LOG%UPDATE%WHERE%}'),
    ('regex', 'regex', false, '{timeout|timed out|refused|denied}'),
    ('regex with classes', 'regex', false, ARRAY['\d+\.\d+\.\d+\.\d+:5432']),
    ('25 keywords', 'contains', false, string_to_array(:'keywords', E'\n')),
    ('25 arms', 'ilike', true,
     ARRAY(SELECT '%' || word || '%' FROM string_to_table(:'keywords', E'\n') word)),
    ('one id', 'like', false, '{%id=9e3779b97f4a7c15%}'),
    ('41 rules', 'regex', true,
     ARRAY(SELECT word || tail FROM string_to_table(:'keywords', E'\n') word,
                                    unnest('{".{0,20}[0-9]"," [a-z]+"}'::text[]) tail LIMIT 41)),
    ('a large automaton', 'like', false, '{%e__________s%}')
) AS cases (name, kind, ranked, patterns);
