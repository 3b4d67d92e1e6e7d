-- The predicates as plain calls: first through the stock functions, then compiled.
CREATE VIEW answers AS
SELECT * FROM (VALUES
    ('like', gpu_like('n€t', 'n_t') AND NOT gpu_like('n€t', 'n___t')),
    ('escape', gpu_like('50%', '50!%', '!') AND gpu_like('a\', 'a\', '')),
    ('ilike', gpu_ilike('TimeOut', '%OUT') AND NOT gpu_like('TimeOut', '%OUT')),
    ('regex', gpu_regex('ab12', '\d+$') AND gpu_iregex('AB', '^ab') AND gpu_regex('AB', 'a', 'i')),
    ('operators', 'ab' @~~ 'a%' AND 'ab' @~~* 'A%' AND 'ab' @~ 'b$' AND 'ab' @~* 'B$'
                  AND 'ab' @= 'b' AND 'ab' @=| '{x,b}' AND 'ab' @=& '{a,b}'),
    ('padding', gpu_like('a'::char(3), 'a__') AND NOT gpu_regex('a'::char(3), 'a$')),
    ('wildcards in a needle', NOT gpu_contains('ab', 'a%') AND gpu_contains('a%', 'a%')),
    ('empty needle', gpu_contains('', '')),
    ('NULL subject', gpu_like(NULL, '%') IS NULL AND gpu_contains_any(NULL, '{a}') IS NULL),
    ('no needles', NOT gpu_contains_any(NULL, '{}') AND gpu_contains_all(NULL, '{}')
                   AND gpu_contains_each('a', '{}') = '{}' AND gpu_contains_first('a', '{}') = 0),
    ('NULL needle in any', gpu_contains_any('a', '{NULL,a}') AND gpu_contains_any('a', '{NULL,b}') IS NULL),
    ('NULL needle in all', NOT gpu_contains_all('a', '{NULL,b}') AND gpu_contains_all('a', '{NULL,a}') IS NULL),
    ('each', gpu_contains_each('ushers', '{she,NULL,his,he}')::text = '{t,NULL,f,t}'),
    ('first is by position in the array', gpu_contains_first('ab', '[5:7]={NULL,b,a}') = 2),
    ('repeated anchors', gpu_regex('pq', '($)+') AND NOT gpu_regex('pq', '(^)+q')),
    ('newline mode', gpu_regex(E'p\nkey', '^.*key') AND NOT gpu_regex(E'p\nkey', '(?p)^.*key')),
    ('final newline', NOT gpu_regex(E'end\n', 'end$')),
    ('escapes', gpu_regex('Jam', '\u004Aam') AND NOT gpu_regex('Jam', '\x4Aam')),
    ('unreached dangling escape', NOT gpu_like('pq', 'pq\'))
) AS cases (name, holds);
SELECT name FROM answers WHERE holds IS NOT TRUE;
SET gpustr.force = on;
SELECT name FROM answers WHERE holds IS NOT TRUE;

-- One call site whose pattern changes.
SELECT p, gpu_like('abc', p) FROM unnest('{a%,a%,%b,%c,NULL,a%}'::text[]) p;

\set VERBOSITY sqlstate
SELECT gpu_like('pqr', 'pq\');
SELECT gpu_like('a', 'a', '!!');
SELECT gpu_regex('a', '(');
SELECT gpu_regex('a', 'a', 'g');
SELECT gpu_regex(NULL, '(');
\set VERBOSITY default
SET gpustr.engnie = cpu;
