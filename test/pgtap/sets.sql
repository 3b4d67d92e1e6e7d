-- Large sets of seeded random patterns, and joins against them, compared with stock SQL.
BEGIN;
SELECT no_plan();
SELECT setseed(0.5) AS ignored \gset

CREATE TABLE texts AS
SELECT id, id % 3 AS k, CASE WHEN id % 40 <> 0 THEN letters(0, CASE WHEN id % 25 = 0 THEN 150 ELSE 9 END) END AS s
FROM generate_series(1, 120) id;
CREATE TABLE indexed AS TABLE texts;
CREATE INDEX ON indexed USING gpustr (s);
CREATE TABLE rules AS
SELECT list, id, id % 3 AS k, nullif(letters(0, 1) || regex(2) || letters(1, 2), 'aa') AS regex,
       like_pattern() || letter() AS pattern, nullif(letters(2, 4), 'ab') AS needle
FROM generate_series(1, scaled(6)) list, generate_series(1, CASE WHEN list % 3 = 0 THEN 5 ELSE 45 END) id;
DELETE FROM rules WHERE outcome('SELECT '''' ~ $1', false, regex) LIKE 'ERROR%';
ANALYZE texts, indexed, rules;

CREATE TABLE sets AS
SELECT format(ours, subject, regexes, patterns) AS ours, format(stock, subject, regexes, patterns) AS stock, source
FROM (SELECT array_agg(regex ORDER BY id) AS regexes, array_agg(pattern ORDER BY id) AS patterns,
             one_of('s', 'lower(s)', 's COLLATE "C"') AS subject, one_of('texts', 'indexed') AS source
      FROM rules GROUP BY list) lists,
     (VALUES ('gpu_regex_any(%s, %L)', '%s ~ ANY (%L)'),
             ('gpu_regex_any(%s, %L, ''i'')', '%s ~* ANY (%L)'),
             ('%1$s ILIKE ANY (%3$L)', '%1$s ILIKE ANY (%3$L)'),
             ('%1$s NOT LIKE ANY (%3$L)', '%1$s NOT LIKE ANY (%3$L)'),
             ('gpu_regex_which(%s, %L)',
              'CASE WHEN s IS NOT NULL THEN array_positions(ARRAY(SELECT %s ~ unnest(%L::text[])), true) END'),
             ('gpu_regex_first(%s, %L, ''i'')',
              'CASE WHEN s IS NOT NULL THEN coalesce(array_position(ARRAY(SELECT %s ~* unnest(%L::text[])), true), 0) END')
     ) forms (ours, stock);
SELECT engine_rows() AS rows_before \gset
SELECT is_empty($$SELECT left(ours, 300) FROM sets,
                      stock_outcome(format('SELECT %s, count(*) FROM texts GROUP BY 1', stock)) expected
                  WHERE outcome(format('SELECT %s, count(*) FROM %s GROUP BY 1', ours, source)) <> expected
                     OR stock_outcome(format('SELECT %s, count(*) FROM texts GROUP BY 1', ours)) <> expected$$,
                'sets, in batches and as plain calls');
SELECT cmp_ok(engine_rows(), '>', :rows_before::bigint, 'the engine ran');

SELECT agrees(format('SELECT CASE %s END, count(*) FROM texts GROUP BY 1',
                     string_agg(format('WHEN s ~ %L THEN %s WHEN s LIKE %L THEN -%2$s', regex, id, pattern), ' ')),
              'a CASE of many arms')
FROM rules WHERE list = 1;

-- Counted repeats have no small DFA, and their NFAs take many words.
CREATE TABLE gaps AS
SELECT id, one_of('', '', '^', '\y') || string_agg(format('%s%s{%s,%s}%s', letter(),
           one_of('.', '.', '\w', '[^b]', '(?:a|[^a]b?)'), fewest, fewest + floor(random() * 70), one_of('', '?')), '')
       || letters(1, 2) || one_of('', '', '$') AS regex
FROM generate_series(1, scaled(60)) id,
     LATERAL (SELECT floor(random() ^ 3 * 70) AS fewest FROM generate_series(0, id % 2)) repeats GROUP BY id;
CREATE TABLE lines AS SELECT id, letters(0, 200) AS s FROM generate_series(1, 150) id;
SET gpustr.enabled = off;
CREATE TABLE in_gaps AS SELECT unnest(ARRAY(SELECT id FROM lines WHERE s ~ regex)) AS line, id FROM gaps;
RESET gpustr.enabled;
SELECT is(outcome('SELECT id, unnest(rules) FROM (SELECT id, gpu_regex_which(s, ARRAY(SELECT regex FROM gaps ORDER BY id))
                                                  AS rules FROM lines OFFSET 0) l'),
          outcome('TABLE in_gaps'), 'rules with long gaps');
SELECT cmp_ok(count(DISTINCT id), '>', 15::bigint, 'many of which match') FROM in_gaps;

-- List 0 has a bad regex and a bad LIKE pattern, which only some queries get to.
INSERT INTO rules VALUES (0, 1, 0, 'a', '%a%', 'a'), (0, 2, 0, '', '%', ''), (0, 3, 1, '(', '%\', NULL);
CREATE TABLE joins AS
SELECT format(one_of(
           'SELECT t.id, r.id FROM %s t JOIN %s r ON %s',
           'SELECT count(*) FROM %s t JOIN %s r ON %s',
           'SELECT r.k, count(*) FROM %s t JOIN %s r ON %s GROUP BY 1',
           'SELECT t.id, s, r.id FROM %s t LEFT JOIN %s r ON %s',
           'SELECT r.id, count(*) FROM %s t LEFT JOIN %s r ON %s GROUP BY 1',
           'SELECT r.id, count(*) FROM %s t RIGHT JOIN %s r ON %s GROUP BY 1',
           'SELECT r.id, t.id FROM %s t RIGHT JOIN %s r ON %s WHERE t.k IS DISTINCT FROM 1',
           'SELECT id FROM %s t WHERE EXISTS (SELECT FROM %s r WHERE %s)',
           'SELECT count(*) FROM %s t WHERE NOT EXISTS (SELECT FROM %s r WHERE %s)',
           'SELECT id FROM %2$s r WHERE EXISTS (SELECT FROM %1$s t WHERE %3$s)',
           'SELECT count(*) FROM %2$s r WHERE NOT EXISTS (SELECT FROM %1$s t WHERE %3$s)',
           'SELECT n, (SELECT count(*) FROM %s t JOIN %s r ON %s WHERE r.id > n) FROM generate_series(1, 3) n'),
       one_of('texts', 'indexed', '(TABLE texts UNION ALL TABLE indexed)', '(SELECT * FROM texts WHERE k < 2)',
              '(SELECT * FROM texts WHERE id < 0)'),
       format('(SELECT * FROM rules WHERE list = %s)', one_of('0', '1', '2', '3', '3', '-1')),
       one_of('s ~ regex', 's ~* regex', 's LIKE pattern', 's ILIKE pattern', 'strpos(s, needle) > 0',
              'lower(s) LIKE ''%'' || needle || ''%''', 'regexp_like(s, regex, ''in'')', 'starts_with(s, needle)',
              'gpu_contains(s, needle)', 's::char(9) LIKE pattern') || one_of('', '', ' AND t.k <> r.k')) AS query,
       random() < 0.3 AS through_cursor
FROM generate_series(1, scaled(250));
SELECT is_empty($$SELECT query FROM joins
                  WHERE outcome(query, through_cursor) <> stock_outcome(query, through_cursor)$$, 'joins');
SELECT cmp_ok(avg((plan_of(query) LIKE '%GpuStrJoin%')::integer), '>', 0.7, 'which were taken over') FROM joins;

-- Nothing that can fail or be noticed is computed where the stock plan would not compute it.
CREATE SEQUENCE numbers;
SELECT is(outcome($$SELECT max(n) - min(n) FROM (SELECT nextval('numbers') AS n, s FROM texts) t
                    JOIN rules ON s ~ regex WHERE list = 1$$),
          stock_outcome($$SELECT max(n) - min(n) FROM (SELECT nextval('numbers') AS n, s FROM texts) t
                          JOIN rules ON s ~ regex WHERE list = 1$$), 'a volatile column is computed for every row');
SELECT is(outcome(query), stock_outcome(query), description) FROM (VALUES
    ($$SELECT count(*) FROM texts t WHERE EXISTS (SELECT FROM rules r WHERE 1 / (r.id - 4) < 9 AND t.id::text ~ ('|' || regex))$$,
     'a semi join does not get to a rule that fails'),
    ($$SELECT count(*) FROM texts t LEFT JOIN rules ON (1 / t.k)::text ~ regex AND list < 0$$, 'no rules, so no subject'),
    ($$SELECT count(*) FROM (SELECT * FROM rules WHERE list < 0) r LEFT JOIN texts t ON s ~ regex AND 1 / t.k > 0$$,
     'no rules, so no text')) cases (query, description);
SELECT matches(plan_of($$SELECT id FROM texts WHERE EXISTS (SELECT FROM unnest('{a.b,c+}'::text[]) p WHERE s ~ p)$$),
               'GpuStrJoin', 'rules may come from an array');
CREATE INDEX ON rules (id);
SELECT set_config(name, 'on', true) AS ignored FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
SET max_parallel_workers_per_gather = 2;
SET enable_sort = off;
CREATE TABLE in_order AS SELECT r.id FROM rules r LEFT JOIN texts ON strpos(s, needle) > 0 ORDER BY r.id;
SELECT is_empty('SELECT FROM (SELECT id < lag(id) OVER () AS falls FROM in_order) o WHERE falls', 'a lone worker keeps the order');
RESET enable_sort;
SELECT set_config(name, 'off', true) AS ignored FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset

SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT is_empty($$SELECT query FROM (SELECT * FROM joins WHERE query NOT LIKE '%list = 0%' LIMIT scaled(40)) j
                  WHERE outcome(query) <> stock_outcome(query)$$, 'and in parallel');
SET max_parallel_workers_per_gather = 0;

-- At full size, the answers follow from how the patterns are made.
CREATE TABLE codes AS SELECT n, format('id=%s; v%s.0 é', md5(n::text), n) AS s FROM generate_series(1, 150000, 997) n;
SELECT is(count(*) FILTER (WHERE first = CASE WHEN n <= 100000 THEN n ELSE 0 END), count(*), '100,000 needles')
FROM codes, gpu_contains_first(s, ARRAY(SELECT left(md5(i::text), 14) FROM generate_series(1, 100000) i)) first;
SELECT is(outcome($$SELECT count(*) FROM codes WHERE s ILIKE ANY (ARRAY(
                        SELECT '%' || upper(left(md5(i::text), 14)) || '%' FROM generate_series(1, 100000) i))$$),
          '(101)', '100,000 ILIKE patterns, in a batch');
SELECT is(outcome($$SELECT sum(gpu_regex_first(s, ARRAY(SELECT format('=%s.{0,30}\yv%s\.\d', left(md5(i::text), 6), i)
                                                        FROM generate_series(1, 10000) i)))
                    FROM codes$$), '(' || sum(n) || ')', '10,000 regexes')
FROM codes WHERE n <= 10000;

CREATE TABLE long AS SELECT n, 'key ' || repeat('a b ', 100000 * n) || CASE WHEN n = 2 THEN 'end' ELSE '' END AS s
FROM generate_series(1, 3) n;
SELECT is(outcome(format('SELECT n, gpu_regex_which(s, %L) FROM long',
                         array_agg(format('b.{0,%s} end|^ke%s', 20 + i, CASE i WHEN 7 THEN 'y' ELSE 'x' END))))
          LIKE '(1,{7}) (2,"{1,2,3,%,39,40}") (3,{7})', true, 'rows too long for a GPU thread are finished')
FROM generate_series(1, 40) i;

-- An estimate of one group for each text would leave a large table to one process.
CREATE TABLE distinct_texts AS SELECT md5(n::text) AS s FROM generate_series(1, 20000) n;
ANALYZE distinct_texts;
SELECT cmp_ok((plan_of('SELECT gpu_regex_first(s, ARRAY(SELECT regex FROM rules)), count(*)
                        FROM distinct_texts GROUP BY 1')::jsonb #>> '{Plan,Plan Rows}')::integer, '<', 2000,
              'the first match among a subquery''s patterns is expected to make few groups');
CREATE TABLE few_texts AS SELECT md5((n % 4)::text) AS s FROM generate_series(1, 20000) n;
ANALYZE few_texts;
SELECT cmp_ok((plan_of('SELECT gpu_regex_first(s, ARRAY(SELECT regex FROM rules)), count(*)
                        FROM few_texts GROUP BY 1')::jsonb #>> '{Plan,Plan Rows}')::integer, '<=', 4,
              'and no more than there are texts');
SELECT finish();
ROLLBACK;
