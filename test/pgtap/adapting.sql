-- What a node learns as it runs: which values the rows need, and whether an early stop comes soon.
-- Work is held to counters, which do not depend on the machine's speed.
SELECT no_plan();
CREATE SCHEMA adapting_test;
SET search_path = adapting_test, public;
SET gpustr.force = off;
SELECT setseed(0.16) AS ignored \gset

-- The sum of a counter over all the nodes that show it.
CREATE FUNCTION counter(query text, name text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    IF name = 'pages' THEN
        RETURN (plan #>> '{0, Plan, Shared Hit Blocks}')::numeric + (plan #>> '{0, Plan, Shared Read Blocks}')::numeric;
    END IF;
    RETURN (SELECT sum(n::numeric) FROM jsonb_path_query(plan, format('strict $.** ? (exists (@.%s)).%1$s', to_json(name))::jsonpath) n);
END $$;
CREATE FUNCTION stock_pages(query text) RETURNS numeric SET gpustr.enabled = off RETURN counter(query, 'pages');
-- Unlike the shared one, this reads through a cursor, so the plan may have to stop at any row.
CREATE FUNCTION same(query text) RETURNS text
    RETURN is(md5(outcome(query, true)), md5(stock_outcome(query, true)), left(query, 150));

CREATE TABLE notes WITH (autovacuum_enabled = off) AS
SELECT id, id % 50 AS kind,
       CASE WHEN id % 101 > 0 THEN ('{Café,Florist,Garage,Straße}'::text[])[1 + id % 4] || ' ' || md5(id::text) END AS name,
       md5('a' || id) || CASE WHEN id < 10 THEN ' oldest' ELSE '' END AS remark,
       CASE WHEN id % 20 = 0 THEN (SELECT string_agg(md5(id || '/' || n), '') FROM generate_series(1, 80) n) ELSE 'short ' || id END AS body
FROM generate_series(1, 40000) id;
ALTER TABLE notes ADD PRIMARY KEY (id), ALTER body SET STORAGE EXTERNAL;
VACUUM ANALYZE notes;

-- A short circuit is kept.
SELECT same(query) || E'\n' || cmp_ok(counter(query, 'pages'), '<=', stock_pages(query) + slack, 'and detoasts no more than stock')
FROM (VALUES
    ($$SELECT count(*) FROM notes WHERE remark ~ '[0-9]' OR body ~ 'ab.d'$$, 40),
    ($$SELECT sum(id) FROM notes WHERE id > 50 OR body ~ 'ab.d'$$, 40),
    ($$SELECT count(*) FROM notes WHERE name ILIKE '%absent%' AND body ILIKE '%abcd%'$$, 40),
    ($$SELECT sum(CASE WHEN kind > 0 THEN 0 WHEN body ILIKE '%abc%' THEN 1 END) FROM notes$$, 900)
) v (query, slack);
SELECT cmp_ok(counter($$SELECT sum(id) FROM notes WHERE id > 50 OR remark ~ 'ab.d'$$, 'Rows Not Batched'), '>', 39000::numeric,
              'a node that needs nothing makes no batches');
SELECT alike(plan_of(query), '%GpuStr%Scan%', 'in a node') || E'\n' ||
       cmp_ok(coalesce(counter(query, 'Rows Not Batched'), 0) + coalesce(counter(query, 'Values Read on Demand'), 0),
              '<', 8000::numeric,
              'but one whose guards seldom hold does, whatever their order')
FROM unnest(ARRAY[$$SELECT sum(id) FROM notes WHERE kind = 71 OR kind = 72 OR kind = 73 OR kind = 74 OR remark ~* 'ab.d'$$,
                  $$SELECT sum(id) FROM notes WHERE remark ~* 'ab.d' OR kind = 71 OR kind = 72 OR kind = 73 OR kind = 74$$]) query;

-- Needs that come and go, in random trees of tests.
CREATE FUNCTION condition(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF depth = 0 OR random() < 0.2 THEN
        RETURN one_of(format('id / %s %% 2 = 0', one_of('1', '300', '9000')), 'id > 30000', 'id < 200', 'kind <> 7',
                      format('%s %s', one_of('name', 'upper(name)', 'remark', 'body', 'lower(body)'),
                             one_of('~ ''[a-f]{3}''', 'ILIKE ''%AB%''', 'NOT LIKE ''%7%''', '~* ''^[cs]''', '~ ''(.)\1\1''', '= ''short 77''')));
    END IF;
    RETURN format(one_of('(%s AND %s)', '(%s OR %s)', '(%s OR %s)', '(NOT %s OR %s)', 'coalesce(%s, %s)'), condition(depth - 1), condition(depth - 1));
END $$;
SELECT same(format(one_of('SELECT count(*) FROM notes WHERE %s', 'SELECT sum(id) FROM notes WHERE %s',
                          'SELECT %s, count(*) FROM notes WHERE %s GROUP BY 1',
                          'SELECT id, %s FROM notes WHERE %s ORDER BY id LIMIT 3000'), condition(2), condition(1)))
FROM generate_series(1, scaled(30));

-- A node goes from stepping to batches in the middle of a page, and a cursor can turn back in either.
CREATE FUNCTION walk(enabled boolean, ahead integer) RETURNS integer[] LANGUAGE plpgsql AS $$
DECLARE
    rows SCROLL CURSOR FOR SELECT id FROM notes WHERE remark ~* 'a.*b';
    seen integer[];
    one integer;
BEGIN
    PERFORM set_config('gpustr.enabled', enabled::text, true);
    OPEN rows;
    FOR step IN 1 .. ahead + 40 LOOP
        IF step <= ahead OR step > ahead + 20 THEN FETCH NEXT FROM rows INTO one; ELSE FETCH PRIOR FROM rows INTO one; END IF;
        seen := seen || one;
    END LOOP;
    CLOSE rows;
    RETURN seen;
END $$;
SELECT ok(walk(true, ahead) = walk(false, ahead), format('a cursor that turns after %s rows', ahead))
FROM unnest('{5, 900, 4000}'::integer[]) ahead;

-- While it needs nothing, it reads no page twice, and a cursor can turn anywhere: in a page or at either end.
SELECT cmp_ok(counter(query, 'pages'), '<=', stock_pages(query) + 2, 'stepping reads each page once')
FROM concat($$SELECT sum(id) FROM notes WHERE id > 0 OR remark ~* 'ab.d'$$) query;
CREATE FUNCTION wander(enabled boolean, moves integer[]) RETURNS integer[] LANGUAGE plpgsql AS $$
DECLARE
    rows SCROLL CURSOR FOR SELECT id FROM notes WHERE kind <> 3 AND (id > 0 OR remark ~* 'a.*b');
    seen integer[];
    one integer;
    move integer;
BEGIN
    PERFORM set_config('gpustr.enabled', enabled::text, true);
    OPEN rows;
    FOREACH move IN ARRAY moves LOOP
        FETCH RELATIVE move FROM rows INTO one;
        seen := seen || one;
    END LOOP;
    CLOSE rows;
    RETURN seen;
END $$;
SELECT is(wander(true, moves), wander(false, moves), format('a stepping cursor that first moves by %s', first))
FROM unnest('{-1, 1, 2, 500, 50000}'::integer[]) first,
     array_cat(ARRAY[first, -1, -1, 1], ARRAY(SELECT (random() * 120)::integer - 60 FROM generate_series(1, 300))
                                        || '{50000, -1, 1, -2, -50000, 1, -1, 2}') moves;

-- More subjects than the GPU takes at once.
SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 6000) id',
              string_agg(format('md5(id || ''/%s'') AS c%1$s', n), ', ')) FROM generate_series(1, 12) n \gexec
ANALYZE wide;
SELECT same(query) || E'\n' || is(regexp_count(plan_of(query), '"Batched"'), 12, 'all are batched')
FROM (SELECT 'SELECT count(*) FROM wide WHERE ' || string_agg(format('c%s ILIKE ''%%AB%s%%''', n, n % 10), ' OR ')
      FROM generate_series(1, 12) n) v (query);

-- The same plan is good for a common pattern and for a rare one.
CREATE INDEX ON notes USING gpustr (name);
CREATE INDEX ON notes USING gpustr (remark);
CREATE TABLE months (LIKE notes INCLUDING INDEXES) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF months FOR VALUES FROM (0) TO (20000);
CREATE TABLE late PARTITION OF months FOR VALUES FROM (20000) TO (50000);
INSERT INTO months SELECT id, kind, name, remark, '' FROM notes;
VACUUM ANALYZE notes, months;
SELECT same(query) || E'\n' || is(counter(query, winner), 1::numeric, winner) || E'\n' ||
       cmp_ok(counter(query, 'pages'), '<=', CASE winner WHEN 'Won by First' THEN 30 ELSE stock_pages(query) + 300 END, 'in few pages')
FROM unnest('{notes, months}'::text[]) source,
     (VALUES ($$upper(name) LIKE '%FLORIST %'$$, 'Won by First'), ($$remark ILIKE '%OLDER THAN%'$$, 'Won by Second')) p (test, winner),
     unnest(ARRAY['SELECT id, name FROM %s WHERE %s ORDER BY id DESC LIMIT 20 OFFSET 3', 'SELECT max(id) FROM %s WHERE %s',
                  'SELECT EXISTS (SELECT FROM %s WHERE %s)', 'SELECT count(*) FROM (SELECT FROM %s WHERE %s LIMIT 20) q']) frame,
     format(frame, source, test) query;
SELECT same(query) || E'\n' || cmp_ok(counter(query, 'Won by Second'), '>', 0::numeric, 'after the first plan gave rows')
FROM unnest(ARRAY[
    $$SELECT id FROM notes WHERE remark ILIKE '%OLDEST%' ORDER BY id LIMIT 12$$,
    $$SELECT n, ARRAY(SELECT id FROM notes WHERE remark ILIKE '%OLDEST%' AND id <> n ORDER BY id FETCH FIRST n ROWS WITH TIES)
      FROM generate_series(1, 11) n$$,
    $$SELECT n, ARRAY(SELECT id FROM notes WHERE remark ILIKE '%OLDEST%' AND id NOT IN (SELECT x FROM generate_series(1, 20) x WHERE x <> n)
                      ORDER BY id LIMIT 3)
      FROM generate_series(1, 5) n$$]) query;
CREATE SEQUENCE calls;
SELECT is(counter($$SELECT nextval('calls') FROM notes WHERE remark ILIKE '%OLDEST%' ORDER BY id LIMIT 12$$, 'Won by Second'), NULL,
          'what has effects is not raced');
SELECT unalike(plan_of($$SELECT FROM (VALUES ('%a%'), ('%b%')) v (p) WHERE NOT EXISTS (SELECT FROM notes WHERE remark LIKE p)$$),
               '%Bitmap%', 'an index is not searched whole for each first partner');

-- A few lookups by key beat a search on the CPU, wherever the key comes from.  Many do not.
CREATE TABLE letters WITH (autovacuum_enabled = off) AS
SELECT id, abs(hashint4(id)) % 20000 AS sender,
       repeat(md5((id % 5000)::text), 8) || CASE WHEN id % 9973 = 0 THEN ' urgent' ELSE '' END AS body
FROM generate_series(1, 60000) id;
CREATE INDEX ON letters (sender);
CREATE INDEX ON letters USING gpustr (body);
VACUUM ANALYZE letters;
SELECT current_setting('gpustr.engine') AS engine \gset
SET gpustr.engine = cpu;
SELECT same(query) || E'\n' ||
       is(plan_of(query) LIKE '%letters_body_idx%', senders > 1000, 'by a search only if the senders are many')
FROM unnest('{150, 4000}'::integer[]) senders,
     unnest(ARRAY['SELECT id FROM letters WHERE sender <= %s AND %s',
                  'SELECT n.id, l.id FROM notes n JOIN letters l ON sender = n.id WHERE n.id <= %s AND l.%s',
                  'SELECT id FROM notes n WHERE id <= %s AND NOT EXISTS (SELECT FROM letters WHERE sender = n.id AND %s)',
                  'SELECT id, EXISTS (SELECT FROM letters WHERE sender = n.id AND %2$s) FROM notes n WHERE id <= %1$s']) frame,
     format(frame, senders, $$body ILIKE '%URGENT%'$$) query;

-- So they do under an aggregate or a top N, and where the search would be a panel.
CREATE INDEX letters_all ON letters USING gpustr (body, sender, id);
SELECT same(query) || E'\n' ||
       is(plan_of(query) LIKE '%letters_sender_idx%', senders < 1000, 'by key only if the senders are few')
FROM unnest('{150, 10000}'::integer[]) senders,
     unnest(ARRAY['SELECT count(*) FROM letters WHERE sender <= %s AND %s',
                  'SELECT sender %% 3, sum(id) FROM letters WHERE sender <= %s AND %s GROUP BY 1',
                  'SELECT count(*) FILTER (WHERE %2$s) FROM letters WHERE sender <= %1$s',
                  'SELECT id FROM letters WHERE sender <= %s AND %s ORDER BY id DESC LIMIT 3']) frame,
     format(frame, senders, $$body ILIKE '%URGENT%'$$) query;
DROP TABLE letters;

-- A panel with no pattern is weighed by its rows, over all the partitions, and with workers too.
CREATE TABLE parcels (id integer, sender integer, weight integer) PARTITION BY RANGE (id);
CREATE TABLE parcels_old PARTITION OF parcels FOR VALUES FROM (0) TO (600000) WITH (autovacuum_enabled = off);
CREATE TABLE parcels_new PARTITION OF parcels DEFAULT WITH (autovacuum_enabled = off);
INSERT INTO parcels SELECT id, abs(hashint4(id)) % 20000, id % 97 FROM generate_series(1, 600020) id;
CREATE INDEX parcels_by_key ON parcels_old (sender);
CREATE INDEX ON parcels USING gpustr (id, sender, weight);
VACUUM ANALYZE parcels;
SET max_parallel_workers_per_gather = 2;
SELECT same(query) || E'\n' ||
       is(plan_of(query) LIKE '%parcels_by_key%', senders < 1000, 'by key only if the senders are few')
FROM unnest('{40, 130, 10000}'::integer[]) senders,
     unnest(ARRAY['SELECT weight, sum(id) FROM parcels WHERE sender < %s GROUP BY 1',
                  'SELECT id FROM parcels WHERE sender < %s ORDER BY weight, id LIMIT 3',
                  'SELECT id FROM parcels_old WHERE sender < %s AND weight = 5']) frame,
     format(frame, senders) query;
RESET max_parallel_workers_per_gather;
DROP TABLE parcels;
SET gpustr.engine = :engine;

-- A race with a plan that only streams may waste little, since stock PostgreSQL would run that plan.
CREATE TABLE posts WITH (autovacuum_enabled = off) AS
SELECT id, abs(hashint4(id)) % 20 AS tenant, repeat(md5(id::text), 12) AS body FROM generate_series(1, 60000) id;
CREATE INDEX ON posts (id);
CREATE INDEX ON posts (tenant);
VACUUM ANALYZE posts;
SET max_parallel_workers_per_gather = 0;
SELECT same(query) || E'\n' || is(counter(query, 'Won by Second'), 1::numeric, 'is lost by the first plan') || E'\n' ||
       cmp_ok(counter(query, 'pages'), '<=', 1.1 * stock_pages(query), 'in few more pages than stock')
FROM concat($$SELECT id FROM posts WHERE tenant = 3 AND body ILIKE '%absent%' ORDER BY id DESC LIMIT 100$$) query;
RESET max_parallel_workers_per_gather;

-- Tests that no batch takes have stand-ins.
CREATE TABLE rules AS SELECT n, one_of('^', 'a.*', '(.)\1') || left(md5(n::text), 2) AS pattern FROM generate_series(1, 40) n;
ANALYZE rules;
SELECT same(query) || E'\n' || alike(plan_of(query), '%gpustr_match%', 'by a stand-in')
FROM unnest(ARRAY[
    $$SELECT id, (SELECT min(n) FROM rules WHERE remark ~ pattern) FROM notes WHERE id < 300$$,
    $$SELECT count(*) FROM notes WHERE EXISTS (SELECT FROM unnest(ARRAY[name, remark]) s WHERE upper(s) LIKE '%STRASSE%' OR s ILIKE '%É%')$$,
    $$SELECT kind FROM notes GROUP BY 1 HAVING max(name) !~* ALL ('{"e ff[0-9]", NULL}') OR max(remark) ILIKE ANY ('{FFF%}')$$,
    $$SELECT count(*) FROM (SELECT lag(name ~* 'caf') OVER (ORDER BY id) FROM notes) q (hit) WHERE hit$$,
    $$SELECT count(*) FROM notes WHERE remark ~ CASE WHEN id = 39000 THEN '(' ELSE 'ab' END$$]) query;
SELECT same($$SELECT count(*) FROM notes WHERE id < 300 AND remark !~* ALL (SELECT pattern FROM rules)$$);
SELECT gpustr_stats_reset() AS ignored \gset
SELECT same($$SELECT n, (SELECT count(*) FROM generate_series(1, 20) k WHERE md5(k::text) ~ pattern) FROM rules$$);
SELECT is(compilations, 0::bigint, 'a regex whose few rows come together is compiled only by PostgreSQL') FROM gpustr_recheck_stats;
SELECT throws_ok($$SELECT gpustr_match('a', 'a', 'like any')$$, '22023');

-- Partitions that are each too small to repay compiling do repay it together.  A compiled regex with a
-- backreference is only a filter, so its rechecks show that it was used.
CREATE TABLE slices (id integer, line text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE slice_%s PARTITION OF slices FOR VALUES FROM (%s) TO (%s)', n, n * 50, (n + 1) * 50)
FROM generate_series(0, 199) n \gexec
INSERT INTO slices SELECT id, md5(id::text) FROM generate_series(0, 9999) id;
ANALYZE slices;
SELECT gpustr_stats_reset() AS ignored \gset
SELECT same(format($$SELECT count(*) FROM slices WHERE line ~ '%s(.)\1'$$, digit)) FROM generate_series(1, 3) digit;
SELECT cmp_ok(pairs, '>', 0::bigint, 'small partitions compile their regex') FROM gpustr_recheck_stats;

-- One slow call is no reason to compile.  A long value stands in for a call that the system interrupts.
SELECT gpustr_stats_reset() AS ignored \gset
SELECT same($$SELECT count(*) FROM generate_series(1, (SELECT 10)) n
              WHERE repeat('-', CASE n WHEN 5 THEN 5000000 ELSE 1 END) || 'xyy' ~ 'x(.)\1'$$);
SELECT is(pairs, 0::bigint, 'one slow call does not have a regex compiled') FROM gpustr_recheck_stats;

-- citext's operators and a folded equality are patterns like any other.
CREATE EXTENSION citext SCHEMA adapting_test;
CREATE TABLE people AS SELECT id, name::citext FROM notes;
CREATE INDEX ON people USING gpustr (name);
VACUUM ANALYZE people;
SELECT agrees(query, query)
FROM unnest(ARRAY[$$name LIKE '%CAFÉ A%'$$, $$name !~ 'ß'::text$$, $$name ~~ ANY ('{%GARAGE 1%, %ab}'::citext[])$$,
                  format('upper(name) = %L', upper('Florist ' || md5('1')))]) test,
     concat('SELECT count(*) FROM people WHERE ', test) query;

-- A folding's table leaves out the characters that have no case.
CREATE TABLE caseless AS
SELECT string_agg(chr(n), '') AS characters
FROM (VALUES (x'003400', x'009FFF'), (x'00AC00', x'00D7FF'), (x'00E000', x'00FAFF'), (x'012000', x'014FFF'),
             (x'017000', x'01AFFF'), (x'020000', x'10FFFF')) r (first, last),
     generate_series(first::integer, last::integer) n;
SELECT format('SELECT ok(lower(s) = s AND upper(s) = s, %L) FROM (SELECT characters COLLATE %I FROM caseless) c (s)',
              'and they have none in ' || collname, collname)
FROM pg_collation WHERE collname IN ('default', 'und-x-icu', 'pg_c_utf8') \gexec

-- Beside a function that only the leader may run, PostgreSQL computes every output above the Gather.
CREATE TABLE tickets AS SELECT id, md5(id::text) AS line FROM generate_series(1, 50000) id;
CREATE INDEX ON tickets USING gpustr (line);
VACUUM ANALYZE tickets;
CREATE FUNCTION in_leader() RETURNS integer STABLE PARALLEL RESTRICTED LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
SET gpustr.force = off;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0.001;
SET min_parallel_table_scan_size = 0;
SELECT same(query) || E'\n' ||
       unalike(plan_of(query), '%another node evaluates%', 'workers get no node that has nothing to batch')
FROM unnest(ARRAY[$$SELECT line ~ 'a.*b.c', in_leader() FROM tickets WHERE id % 100 = 0$$,
                  $$SELECT t.line ~ 'a.*b.c', in_leader() FROM tickets t JOIN tickets u ON t.id = 100 * u.id$$]) query;
SELECT alike(plan_of($$SELECT line ~ 'a.*b.c', max(id) + in_leader() FROM tickets GROUP BY 1$$), '%Gather%GpuStr%',
             'but they still batch below an aggregate that has such a function above it');

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA adapting_test CASCADE;
