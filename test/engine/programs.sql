-- Prints the engine suite's cases, in the format that cases.h describes.  Each program comes with
-- LIKE patterns that mean the same, from which the suite works out the answers by itself.
CREATE FUNCTION pg_temp.program(text[], text, boolean) RETURNS bytea
    AS 'gpustr', 'gpustr_program' LANGUAGE C STRICT;

SELECT concat_ws(E'\t', name, ranked::int, encode(pg_temp.program(patterns, kind, ranked), 'hex'),
                 array_to_string(coalesce(equivalents, patterns), E'\t'))
FROM (VALUES
    ('one byte', 'like', false, '{%x%}'::text[], NULL::text[]),
    ('three bytes', 'like', false, '{%aab%}', NULL),
    ('a word', 'like', false, '{%timeout%}', NULL),
    ('the longest literal', 'like', false, '{%abababababababababababababab€c%}', NULL),
    ('a longer one', 'like', false, '{%ababababababababababababababababc%}', NULL),
    ('equals', 'like', false, '{abc}', NULL),
    ('empty', 'like', false, '{""}', NULL),
    ('prefix', 'like', false, '{abc%}', NULL),
    ('suffix', 'like', false, '{%ab€}', NULL),
    ('not at the start', 'like', false, '{%_ab%}', NULL),
    ('ids as LIKE', 'like', false, '{%1_0%}', NULL),
    ('ids as regex', 'regex', false, ARRAY['(.|\n)*1(.|\n)0(.|\n)*'], '{%1_0%}'),
    ('long memory', 'like', false, '{%ab%cd%ef%}', NULL),
    ('long memory, anchored', 'like', false, '{a%b%c}', NULL),
    ('long memory, several answers', 'like', true, '{%ab%cd%ef%,%ab%e%,%b%f%,%c%d}', NULL),
    ('long memory, a long word', 'ilike', false, '{%é1%234567890-234567890=%}',
     '{%é1%234567890-234567890=%,%É1%234567890-234567890=%}'),
    ('large table', 'like', false, '{%a__________b%cdefghijkl%}', NULL),
    ('folding', 'ilike', false, '{%é1𐐨%}', '{%é1𐐨%,%É1𐐨%,%é1𐐀%,%É1𐐀%}'),
    ('needles', 'like', false, '{%he%,%she%,%hers%,%его%,%中文%}', NULL),
    ('first of several', 'like', true, '{%hers%,%she%,s%e,%h_s%,%e%}', NULL),
    ('several passes', 'like', true, '{%a_________b%,%c_________d%,%e_________f%}', NULL),
    ('verified rules', 'like', false,
     ARRAY(SELECT format('%%a%s_x', n) FROM generate_series(1, 40) n) || '{%ab%cd%,s_e,%a______________€%}',
     '{%ab%cd%,s_e,%a______________€%}'),
    -- After an "a", one NFA has over 32 words and branches active, which then die away.
    ('many branches', 'regex', false,
     ARRAY(SELECT format('b%s.x', n) FROM generate_series(1, 40) n)
     || (SELECT string_agg(format('a[^%s]{0,%s}%s', chr(1240 + n), 30 + n, chr(1040 + n)), '|')
                || '|a.{14}€.*yz'
         FROM generate_series(1, 44) n),
     '{%a______________€%yz%}'),
    ('a trie', 'like', false,
     ARRAY(SELECT '%' || chr(30000 + n) || chr(35000 + n) || '%' FROM generate_series(1, 2000) n)
     || '{%he%,%she%,%hers%,%его%}', '{%he%,%she%,%hers%,%его%}')
) AS cases (name, kind, ranked, patterns, equivalents);
