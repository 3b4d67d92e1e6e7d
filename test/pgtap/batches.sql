-- Sizes and shapes of data that take a batch node off its usual path.
BEGIN;
SELECT no_plan();

CREATE TABLE many AS
SELECT id, md5(id::text) AS s, id / 1000.0::float8 AS x FROM generate_series(1, 200000) id;
SELECT agrees($$SELECT count(*), sum(id) FROM many WHERE s ~ 'a[0-3]+f'$$, 'many batches');
SELECT agrees($$SELECT sum(gpu_round(x, 2)::numeric) FROM many WHERE s LIKE '%a_b%'$$,
              'a rounding beside a pattern');
SELECT agrees($$SELECT id FROM many WHERE s LIKE '%abc%' LIMIT 700$$, 'batches that grow');
SELECT agrees($$SELECT n, (SELECT id FROM many WHERE strpos(s, n || 'ab') > 0 OFFSET 300 LIMIT 1)
                FROM generate_series(1, 9) n$$, 'a rescan drops the batch in flight');
SELECT agrees($$SELECT count(*) FROM many WHERE id::text LIKE '%1_0%'$$, 'a computed subject');
SELECT agrees($$SELECT count(*) FROM (SELECT '' AS s FROM many OFFSET 0) e WHERE s ~ '^$'$$,
              'only empty rows');
SELECT agrees(format('SELECT %s, count(*) FROM many WHERE id < 3000 GROUP BY 1',
                     'ARRAY[' || string_agg(format('s LIKE %L', '%' || to_hex(n) || '%'), ',') || ']'),
              'results wider than a word')
FROM generate_series(256, 400) n;
SELECT agrees(format('SELECT count(*) FROM many WHERE id < 300 AND s LIKE ANY (%L)',
                     array_agg('%' || left(md5(n::text), 12) || '%')), 'ten thousand needles')
FROM generate_series(200, 10200) n;
SELECT agrees(format('SELECT id FROM many WHERE id < 500 AND (%s)',
                     string_agg(format('s || %s LIKE ''%%a%1$s''', n), ' OR ')), 'more subjects than the GPU takes at once')
FROM generate_series(1, 12) n;

CREATE TABLE long (id integer, squeezed text, external text);
ALTER TABLE long ALTER external SET STORAGE EXTERNAL;
INSERT INTO long
SELECT n, s, s FROM generate_series(1, 14) n,
    concat('é', repeat('xyz ', (3 ^ n / 2)::integer), CASE WHEN n % 2 = 0 THEN 'end' END) s;
SELECT agrees($$SELECT id, squeezed LIKE '%end', external ~ '^é.*z e', external ILIKE 'É%'
                FROM long$$, 'TOASTed values, up to larger than a batch');
SELECT agrees($$SELECT id, length(s) FROM (SELECT id, external || id AS s FROM long OFFSET 0) o
                WHERE s LIKE '%end1%'$$, 'and from a child plan');
SELECT agrees(format('SELECT id FROM long WHERE id < 9 AND squeezed LIKE %L',
                     '%' || repeat('xyz ', 400) || 'e%'), 'a needle too long to match whole');

CREATE TABLE altered (dropped text, id integer, s text);
INSERT INTO altered SELECT 'x', n, 'row ' || n FROM generate_series(1, 500) n;
ALTER TABLE altered DROP dropped, ADD added text DEFAULT 'new';
DELETE FROM altered WHERE id % 3 = 0;
UPDATE altered SET s = NULL, added = 'changed' WHERE id % 5 = 0;
SELECT agrees($$SELECT altered, ctid, tableoid::regclass FROM altered
                WHERE s LIKE '%1%' OR added ~ 'e.$'$$, 'dead rows, and dropped and added columns');

-- starts_with is leakproof, but refuses a nondeterministic collation.  No row gets as far as this one.
SELECT 'CREATE COLLATION loose (provider = icu, locale = ''@colStrength=secondary'', deterministic = false)',
       $test$SELECT same(format('SELECT count(*) FROM altered WHERE s LIKE %L AND CASE WHEN %s THEN s END ~ %L',
                                '%absent%', prefix_test, 'r.w'))
             FROM unnest(ARRAY['starts_with(s COLLATE loose, added)', 's COLLATE loose ^@ added']) prefix_test$test$
WHERE to_regcollation('"und-x-icu"') IS NOT NULL \gexec

SET gpustr.force = off;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
ANALYZE many;
SELECT agrees($$SELECT CASE WHEN s ILIKE '%AB%' THEN 1 WHEN s ~ '\d{9}' THEN 2 END, count(*)
                FROM many GROUP BY 1$$, 'a parallel plan that is chosen by cost');
SELECT finish();
ROLLBACK;
