-- What a join to rules reads and keeps, and what the nodes of many partitions hold together.
SELECT no_plan();
CREATE SCHEMA rule_joins_test;
SET search_path = rule_joins_test, public;
SET gpustr.force = off;
SELECT setseed(0.61) AS ignored \gset

CREATE FUNCTION run(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN plan;
END $$;
CREATE FUNCTION counter(plan jsonb, name text) RETURNS numeric
    RETURN (SELECT coalesce(sum(n::numeric), 0) FROM jsonb_path_query(plan, format('strict $.** ? (exists (@.%s)).%1$s', to_json(name))::jsonpath) n);
CREATE FUNCTION scan_of(plan jsonb, name text) RETURNS jsonb
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (@."Relation Name" == $name)', jsonb_build_object('name', name));
CREATE FUNCTION joins(query text) RETURNS text
    RETURN alike(plan_of(query), '%GpuStrJoin%', 'in a rule join') || E'\n' || same(query);

CREATE TABLE lines WITH (autovacuum_enabled = off) AS
SELECT id, CASE WHEN id % 97 > 0 THEN md5(id::text) || ' GET /basket' END AS line, md5('a' || id) AS agent
FROM generate_series(1, 6000) id;
CREATE TABLE few WITH (autovacuum_enabled = off) AS SELECT * FROM lines;

-- The planner expects "one = other" to keep one rule in 200, but it keeps all.
CREATE TABLE many WITH (autovacuum_enabled = off) AS
SELECT n, 1 AS one, 1 AS other, CASE WHEN n = 2 THEN '%GET%' WHEN n % 50000 = 0 THEN '%c4ca%' ELSE 'z' || n END AS pattern
FROM generate_series(1, 210000) n;
CREATE TABLE rules WITH (autovacuum_enabled = off) AS
SELECT n, left(md5('r' || n), 3) AS word, CASE WHEN n % 17 > 0 THEN '%' || left(md5('r' || n), 3) || '%' END AS pattern
FROM generate_series(1, 120) n;
ANALYZE lines, few, many, rules;

-- This one is expected to have many rows.
DELETE FROM few WHERE id > 4;

-- Rules are read as they are needed.
\set early 'SELECT count(*) FROM lines WHERE line IS NOT NULL AND EXISTS (SELECT FROM many WHERE one = other AND line LIKE pattern)'
SELECT joins(:'early');
SELECT cmp_ok((scan_of(plan, 'many') ->> 'Actual Rows')::numeric, '<', 2000::numeric, 'a join that soon matches reads few rules') || E'\n' ||
       is(counter(plan, 'CPU Batches') + counter(plan, 'GPU Batches'), 0::numeric, 'and compiles none')
FROM run(:'early') plan;
SELECT cmp_ok(counter(run(query), 'Rows Not Batched'), '<', 500::numeric, 'the set is compiled once that pays') || E'\n' || joins(query)
FROM unnest(ARRAY['SELECT count(*) FROM lines JOIN rules ON line LIKE pattern',
                  'SELECT id, n FROM lines LEFT JOIN rules ON line ILIKE pattern',
                  'SELECT id FROM lines WHERE EXISTS (SELECT FROM rules WHERE line LIKE pattern)',
                  'SELECT count(*) FROM lines WHERE NOT EXISTS (SELECT FROM rules WHERE line LIKE pattern)',
                  $$SELECT id, n FROM lines JOIN rules ON line LIKE concat('%', word, '%')$$]) query;
SELECT cmp_ok(counter(run($$SELECT id, n FROM lines JOIN rules ON line LIKE pattern WHERE agent ~ '^c0+f+e+'$$), 'Rows Not Batched'),
              '<', 3000::numeric, 'or once the text''s own patterns do');

-- More rules than a set holds, and than work_mem does.
SET work_mem = '64kB';
SELECT joins(query) || E'\n' || alike(run(query)::text, '%there are too many rules%', 'are tried one by one')
FROM unnest(ARRAY['SELECT id, n FROM few JOIN many ON one = other AND line LIKE pattern',
                  'SELECT count(*) FROM few JOIN many ON one = other AND line LIKE pattern']) query;
SELECT joins('SELECT id FROM few WHERE NOT EXISTS (SELECT FROM many WHERE one = other AND n > 2 AND line LIKE pattern)');
BEGIN;
DECLARE pairs NO SCROLL CURSOR FOR SELECT id, n FROM few JOIN many ON one = other AND line LIKE pattern ORDER BY id + n;
MOVE 1 FROM pairs;
SELECT cmp_ok(sum(total_bytes), '<', 1e6, 'and none stays in memory') FROM pg_backend_memory_contexts WHERE name = 'gpustr rules';
COMMIT;
SET gpustr.force = on;
SELECT joins(query) || E'\n' || is(scan_of(run(query), 'few') ->> 'Actual Loops', '2', 'outer rules are taken a set at a time')
FROM unnest(ARRAY['SELECT n FROM many WHERE one = other AND EXISTS (SELECT FROM few WHERE line LIKE pattern) ORDER BY n + 1',
                  'SELECT count(*), sum(n) FROM many WHERE one = other AND NOT EXISTS (SELECT FROM few WHERE line LIKE pattern)',
                  'SELECT count(*), count(id), sum(n) FROM many LEFT JOIN few ON line LIKE pattern WHERE one = other']) query;
CREATE INDEX few_line ON few USING gpustr (line);
SELECT alike(run(query)::text, '%GpuStrIndexScan%too many rules%', 'an index gives every row') || E'\n' || same(query)
FROM unnest(ARRAY['SELECT id, n FROM few JOIN many ON one = other AND line LIKE pattern',
                  'SELECT count(*) FROM few JOIN many ON one = other AND line LIKE pattern']) query;
DROP INDEX few_line;
RESET work_mem;
SET gpustr.force = off;

-- An invalid rule raises its error if stock's loop gets to it, before the set is compiled or after.
CREATE TABLE flawed AS SELECT * FROM rules UNION ALL VALUES (200, '', '%GET%'), (201, '', '%\');
ANALYZE flawed;
SELECT joins(format('SELECT id FROM lines WHERE %s EXISTS (SELECT FROM flawed WHERE (CASE WHEN id = %s THEN agent ELSE line END) LIKE pattern)', negation, odd))
FROM unnest('{"", NOT}'::text[]) negation, unnest('{0, 2, 5000}'::integer[]) odd;

-- Either of several columns.
SELECT joins(format(query, condition))
FROM unnest(ARRAY['SELECT id, n FROM lines JOIN rules ON %s', 'SELECT count(*) FROM lines JOIN rules ON %s',
                  'SELECT id FROM lines WHERE NOT EXISTS (SELECT FROM rules WHERE %s)',
                  'SELECT n, count(id) FROM rules LEFT JOIN lines ON %s GROUP BY n']) query,
     unnest(ARRAY['line LIKE pattern OR agent LIKE pattern',
                  'upper(agent) LIKE pattern OR lower(line) LIKE pattern OR id::text LIKE pattern']) condition;
SELECT joins(format('SELECT id FROM lines WHERE %s AND EXISTS (SELECT FROM flawed WHERE line LIKE pattern OR agent LIKE pattern)', lines))
FROM unnest('{true, line IS NOT NULL}'::text[]) lines;
SELECT same('SELECT id, n FROM lines JOIN rules ON ' || condition)
FROM unnest(ARRAY['line LIKE pattern OR agent LIKE word', 'line LIKE pattern OR upper(agent) ILIKE pattern',
                  'line LIKE pattern OR word LIKE pattern', 'line LIKE pattern OR id = n']) condition;

-- Joins of every kind, which change over at different rows, or are rescanned.
SELECT same(format(one_of('SELECT id, n FROM %1$s JOIN %2$s ON %3$s', 'SELECT count(*), count(n) FROM %1$s LEFT JOIN %2$s ON %3$s',
                          'SELECT id FROM %1$s WHERE EXISTS (SELECT FROM %2$s WHERE %3$s)',
                          'SELECT count(*) FROM %1$s WHERE NOT EXISTS (SELECT FROM %2$s WHERE %3$s)',
                          'SELECT id, n FROM %1$s JOIN %2$s ON %3$s ORDER BY id, n LIMIT 40',
                          'SELECT turn, (SELECT count(*) FROM %1$s JOIN %2$s ON %3$s WHERE n %% 3 = turn) FROM generate_series(0, 3) turn',
                          'SELECT turn, (SELECT sum(n) FROM %1$s JOIN %2$s ON %3$s WHERE id / 900 < turn) FROM generate_series(0, 2) turn'),
                   one_of('lines', 'few', $$(SELECT * FROM lines WHERE id < 900 OR agent ILIKE '%AB%') lines$$),
                   format('(SELECT * FROM rules WHERE n <= %s) rules', one_of('0', '5', '30')),
                   one_of('line LIKE pattern', 'upper(line) ILIKE pattern', 'line ~ word', $$regexp_like(line, upper(word), 'i')$$,
                          'strpos(line, word) > 0', $$line LIKE pattern ESCAPE 'a'$$, '(line LIKE pattern OR agent LIKE pattern)')
                   || one_of('', '', ' AND id > 20 * n')))
FROM generate_series(1, scaled(40));

-- A leader compiles for its workers only if the rules are about as many as expected.
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
ALTER TABLE rules SET (parallel_workers = 0);
CREATE TABLE several WITH (parallel_workers = 0) AS SELECT * FROM many WHERE n <= 3000;
ANALYZE several;
SELECT replace(:'early', 'many', 'several') AS early \gset
SELECT alike(plan_of(query), '%GpuStrJoin%Gather%', 'under a Gather') || E'\n' || same(query)
FROM unnest(ARRAY[:'early', 'SELECT count(*), sum(n) FROM lines JOIN rules ON line LIKE pattern OR agent LIKE pattern',
                  'SELECT sum(id) FROM lines WHERE EXISTS (SELECT FROM rules WHERE line LIKE pattern)']) query;
SELECT cmp_ok((scan_of(run(:'early'), 'several') ->> 'Actual Rows')::numeric, '<', 1000::numeric, 'and reads no more to find out');
RESET max_parallel_workers_per_gather;

-- Planning passes over partitions that are all but empty, and over no others.
CREATE TABLE uneven (id integer, line text) PARTITION BY RANGE (id);
CREATE TABLE uneven_full PARTITION OF uneven DEFAULT;
SELECT format('CREATE TABLE uneven_%s PARTITION OF uneven FOR VALUES FROM (%1$s) TO (%s)', n, n + 2) FROM generate_series(0, 8, 2) n \gexec
INSERT INTO uneven SELECT id, line FROM lines;
ANALYZE uneven;
SELECT agrees(query, 'the large partition is batched')
FROM unnest(ARRAY[$$SELECT count(*) FROM uneven WHERE line ILIKE '%C%A%'$$, $$SELECT id FROM uneven WHERE line ILIKE '%C%A%'$$,
                  $$SELECT line ILIKE '%C%A%', count(*) FROM uneven GROUP BY 1$$]) query;

-- Partitions.
CREATE TABLE parts (id integer, line text) PARTITION BY HASH (id);
SELECT format('CREATE TABLE part_%s PARTITION OF parts FOR VALUES WITH (MODULUS 60, REMAINDER %1$s)', n) FROM generate_series(0, 59) n \gexec
INSERT INTO parts SELECT id, line FROM lines;
CREATE TABLE needles AS SELECT '%' || left(md5('n' || n), 10) || '%' AS pattern FROM generate_series(1, 20000) n;
ANALYZE parts, needles;
SET gpustr.force = on;

-- The bytes that the nodes hold after the query's last row.
CREATE FUNCTION held(query text, context text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
    bytes numeric;
BEGIN
    OPEN rows NO SCROLL FOR EXECUTE query;
    MOVE FORWARD ALL FROM rows;
    -- PostgreSQL 18 has a path of ancestors in place of the parent's name.
    WITH contexts AS (SELECT name, total_bytes, to_jsonb(c) AS fields FROM pg_backend_memory_contexts c)
    SELECT sum(total_bytes) INTO bytes FROM contexts
    WHERE context IN (name, fields ->> 'parent') OR fields -> 'path' -> -2 IN (SELECT fields -> 'path' -> -1 FROM contexts WHERE name = context);
    CLOSE rows;
    RETURN bytes;
END $$;
SELECT cmp_ok(held(format('SELECT (SELECT count(*) FROM parts %s AND id <> turn) FROM generate_series(1, 3) turn', test), 'gpustr patterns'),
              '<', 40e6, 'rescanned partitions do not each keep a matcher')
FROM unnest(ARRAY['JOIN needles ON line LIKE pattern', 'WHERE line LIKE ANY (ARRAY(SELECT pattern FROM needles))']) test;
CREATE INDEX ON parts USING gpustr (line);
SELECT alike(plan_of(query), '%GpuStrIndexScan%', 'partitions are searched') || E'\n' ||
       cmp_ok(held(query, 'gpustr search'), '<=', 60 * 8192::numeric, 'and give their searches back, with their connections')
FROM unnest(ARRAY[$$SELECT id FROM parts WHERE line ~ 'ab.d'$$,
                  $$SELECT (SELECT array_agg(id + turn) FROM parts WHERE line ~ 'ab.d') FROM generate_series(1, 3) turn$$]) query;

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA rule_joins_test CASCADE;
