-- What needs no recheck, and what a recheck costs, by the counters.
BEGIN;
SELECT no_plan();
SELECT setseed(0.125) AS ignored \gset

-- A query's outcome, and what it added to the counters.
CREATE FUNCTION counted(query text, OUT is_right boolean, OUT rows bigint, OUT pairs bigint,
                        OUT rejected bigint, OUT compilations bigint) LANGUAGE plpgsql AS $$
DECLARE
    expected text := stock_outcome(query);
BEGIN
    PERFORM gpustr_stats_reset();
    is_right := outcome(query) = expected AND (engine_rows() > 0 OR expected LIKE 'ERROR%');
    SELECT (SELECT sum(rechecks) FROM gpustr_stats), s.* INTO rows, pairs, rejected, compilations
    FROM gpustr_recheck_stats s;
END $$;

-- Patterns with no small DFA.
CREATE TABLE lines AS SELECT id, letters(0, 120) AS s FROM generate_series(1, 200) id;
CREATE TABLE indexed AS TABLE lines;
CREATE INDEX ON indexed USING gpustr (s);
CREATE TABLE large AS
SELECT one_of('', '', '\y', '\w{0,30}', '[ab ]*') || format('%s%s{%s}%s', one_of('a', 'b', '[ab]'),
           one_of('.', '[^k]', '(?:[^b]|b.)'), 14 + floor(random() * 40), letters(1, 2))
       || one_of('', '', '$', '(?!a.)', '\w{0,40}') AS regex
FROM generate_series(1, scaled(12));
SELECT is_empty($$SELECT regex, source FROM large, one_of('lines', 'indexed') source,
                      counted(format('SELECT id FROM %s WHERE %s ~ %L', source, one_of('s', 'lower(s)'), regex))
                  WHERE NOT is_right OR rows > 0$$, 'a pattern with no small DFA is exact');
SELECT is(counted($$SELECT CASE WHEN s ~ 'a.{20}b' THEN 1 WHEN s LIKE '%b______________k%' THEN 2
                                WHEN s ~ 'ab' THEN 3 END, count(*) FROM indexed GROUP BY 1$$)::text,
          '(t,0,0,0,0)', 'also as an arm of a CASE');

-- The two rules have more states than one NFA may, so they are split.
CREATE TABLE words AS SELECT n, left(md5(n::text), 12) AS word FROM generate_series(1, 1500) n;
CREATE TABLE sentences AS
SELECT n AS id, format('%s x%s%s%s', letters(0, 3), one_of('=', ':', ' '), left(word, 11 + n % 7), letters(0, 2)) AS s
FROM words WHERE n % 5 = 0;
CREATE TABLE lists AS
SELECT format(form, string_agg(word, '|')) AS regex FROM words, unnest(ARRAY['\y(?:%s)\y', 'x[=:].{0,15}(?:%s)']) form
GROUP BY form UNION ALL SELECT 'q' || n FROM generate_series(1, 40) n;
SELECT is(counted('SELECT id, md5(regex) FROM sentences JOIN (TABLE lists LIMIT 2) r ON s ~ regex')::text,
          '(t,0,0,0,0)', 'long lists of words are exact alone');
SELECT is(counted('SELECT id, md5(regex) FROM (TABLE sentences LIMIT 25) t JOIN lists ON s ~ regex')::text,
          '(t,0,0,0,0)', 'and in a set');
SELECT is(outcome('SELECT id, md5(regex) FROM sentences JOIN lists ON s ~ regex'),
          stock_outcome('SELECT id, md5(regex) FROM sentences JOIN (SELECT * FROM lists WHERE length(regex) > 9) r
                         ON s ~ regex'), 'where every part is tried');

-- Each row passes the filter of one rule in a hundred, and half of the rows then match it.
CREATE TABLE doubles AS SELECT n, format('<%s>(.)\1', n) AS regex FROM generate_series(1, 100) n;
CREATE TABLE tagged AS
SELECT id, format('<%s>a%s', 1 + id % 100, CASE WHEN id < 100 THEN 'a' ELSE 'b' END) AS s FROM generate_series(0, 199) id;
SELECT array_agg(regex) AS regexes, string_agg(format('WHEN s ~ %L THEN %s', regex || '|c', n), ' ') AS arms
FROM doubles \gset
SELECT is(counted('SELECT id, n FROM tagged JOIN doubles ON s ~ regex')::text, '(t,200,200,100,100)',
          'a join rechecks only the pairs that pass, and compiles each rule once');
SELECT is(counted('SELECT id, n FROM tagged JOIN doubles ON s ~ regex')::text, '(t,200,200,100,0)',
          'which stays compiled');
SELECT is(counted(format('SELECT id FROM tagged WHERE s ~* ANY (%L)', :'regexes'))::text, '(t,200,200,100,100)',
          'so does ANY');
SELECT is(counted(format('SELECT id, CASE %s END FROM tagged', :'arms'))::text, '(t,200,200,100,100)',
          'and a CASE');
CREATE INDEX ON tagged USING gpustr (s, id);
SELECT is(counted(format('SELECT id %% 7, sum(id) FROM tagged WHERE s ~ ANY (%L) GROUP BY 1', :'regexes'))::text,
          '(t,200,200,100,0)', 'and a panel');

INSERT INTO tagged VALUES (200, NULL);
SELECT is_empty(format($$SELECT operator, quantifier, extra
                         FROM unnest('{~,!~,~*,!~*}'::text[]) operator, unnest('{ANY,ALL}'::text[]) quantifier,
                              unnest(ARRAY['a', NULL, '(']) extra,
                              format('SELECT id, s::char(9) %%s %%s (%%L) FROM tagged WHERE id %%%% 40 = 0', operator, quantifier,
                                     ARRAY(SELECT '^<1|(a)\1|x' || n FROM generate_series(1, 33) n) || extra) query
                         WHERE outcome(query) <> stock_outcome(query)$$),
                'every operator keeps its NULLs and errors');
SELECT is(outcome($$SELECT count(*) FROM tagged WHERE s ~ ANY (array_fill('<'::text, '{20001}'))$$), '(200)',
          'and has no limit on its set');

-- One rule that cannot be compiled leaves the others to the engine.
INSERT INTO doubles VALUES (0, '^(?:' || (SELECT string_agg(chr(n), '|') FROM generate_series(1000, 1140) n) || '|b)(?:[^a]{255}){30}');
SELECT is((is_right, pairs)::text, '(t,20)', 'a rule that is too large is rechecked alone')
FROM counted('SELECT id, n FROM (TABLE tagged LIMIT 10) t JOIN doubles ON s ~ regex');

-- A resident row that takes a GPU thread too many steps is finished by the CPU engine.
CREATE TABLE long AS SELECT n, repeat('a b ', 10000) || CASE WHEN n = 2 THEN 'end' ELSE '' END AS s FROM generate_series(1, 3) n;
CREATE INDEX ON long USING gpustr (s);
SELECT is((is_right, pairs)::text, '(t,0)', 'a long row is not put to PostgreSQL')
FROM counted(format('SELECT n FROM long WHERE s ~ ANY (%L)',
                    ARRAY(SELECT format('b.{0,%s} [d-f]nd$', 20 + n) FROM generate_series(1, 40) n)));

-- A comment makes each of these a megabyte long, so they do not all stay compiled.
CREATE VIEW padded AS SELECT n, format('<%s>a(?#%s)', n, repeat('x', 1 << 20)) AS regex FROM generate_series(1, 80) n;
SELECT gpustr_stats_reset() AS ignored \gset
SELECT is(array_agg(gpu_regex_first(s, ARRAY(SELECT regex FROM padded ORDER BY n)) ORDER BY id), '{79,80,0}',
          'a full cache gives the same answers')
FROM tagged WHERE id BETWEEN 78 AND 80;
SELECT ok(compilations BETWEEN 81 AND 200, 'and compiles only some regexes again') FROM gpustr_recheck_stats;
SELECT cmp_ok(sum(total_bytes), '<=', (64 << 20)::numeric, 'within its limit')
FROM pg_backend_memory_contexts WHERE name = 'gpustr regex';
SELECT finish();
ROLLBACK;
