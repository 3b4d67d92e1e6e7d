-- Prints further cases for coded columns, after those of programs.sql.  Their answers come from the
-- plain engine, so the LIKE patterns only say what text to make.
CREATE FUNCTION pg_temp.program(text[], text, boolean) RETURNS bytea
    AS 'gpustr', 'gpustr_program' LANGUAGE C STRICT;

CREATE TEMP VIEW keywords AS
SELECT ARRAY(SELECT '%' || translate(left(md5(n::text), 7 + n % 5), '0123456789', 'ghijklmnop') || '%'
             FROM generate_series(1, 30) n) AS list;

SELECT concat_ws(E'\t', name, ranked::int, encode(pg_temp.program(patterns, kind, ranked), 'hex'),
                 array_to_string(coalesce(samples, patterns), E'\t'))
FROM (VALUES
    ('keywords', 'like', false, (TABLE keywords), NULL::text[]),
    ('ranked keywords', 'ilike', true, (TABLE keywords), NULL),
    ('a sign that folds to a letter', 'ilike', false, '{%kitchen sink%}',
     ARRAY[U&'%\212Aitchen sink%', '%KITCHEN SINK%', U&'%k\0130tchen sin\212A%']),
    ('other scripts', 'like', false, '{%жук%中文%}', NULL),
    ('other scripts, folded', 'ilike', false, '{%жук%,%éclair%}', '{%ЖуК%,%ÉCLAIR%,%жук%}'),
    ('any of many characters', 'regex', false, '{"[а-я]word"}', '{%жword%}'),
    ('alternatives and loops', 'regex', false, ARRAY['(GET|POST) /\w+ HTTP|^(ab)+cde$|fg[hi]?jkl'],
     '{"%GET /x HTTP%","%POST /xy HTTP%",abcde,ababcde,%fgjkl%,%fgijkl%}'),
    ('several literals', 'like', false, '{%first%second%third%}', NULL),
    ('a filter', 'regex', false, ARRAY['(\w+)-then-\1'], '{%a-then-a%,%a-then-b%}'),
    ('everything', 'like', false, '{%}', NULL),
    ('verified literals', 'regex', true,
     ARRAY(SELECT format('rule%s.{0,3}x', chr(97 + n % 26) || n / 26) FROM generate_series(1, 40) n),
     '{%ruleb0_x%,%rulec1x%,%rulem1__x%,%rulez0x%}'),
    ('a rule with no literal', 'regex', true,
     ARRAY(SELECT format('rule%s.{0,3}x', n) FROM generate_series(1, 40) n) || '{"[a-z][A-Z]"}',
     '{%rule1_x%,%rule39x%,%aZ%}')
) AS cases (name, kind, ranked, patterns, samples);
