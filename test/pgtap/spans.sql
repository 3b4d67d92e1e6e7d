-- Extracting, replacing and splitting by seeded random regexes, against the stock functions.
BEGIN;
SELECT no_plan();
\ir ../random/spans.sql
\set seed 1
\getenv seed TEST_SEED
SELECT setseed(1.0 / (1 + coalesce(nullif(:'seed', ''), '1')::integer)) AS ignored \gset

CREATE TABLE texts AS SELECT id, CASE WHEN id > 1 THEN span_text() END AS s FROM generate_series(1, 40) id;

-- "decided" is the share of the query's calls that the engine took, if it made any and did not fail.
CREATE FUNCTION compare(query text, stock text = NULL, OUT differs boolean, OUT decided numeric)
LANGUAGE plpgsql AS $$
DECLARE
    by_engine bigint := -span_calls_so_far(true);
    by_stock bigint := -span_calls_so_far(false);
    ours text := outcome(query);
BEGIN
    by_engine := by_engine + span_calls_so_far(true);
    by_stock := by_stock + span_calls_so_far(false);
    decided := CASE WHEN ours NOT LIKE 'ERROR%' THEN by_engine::numeric / nullif(by_engine + by_stock, 0) END;
    differs := ours IS DISTINCT FROM stock_outcome(coalesce(stock, query));
END $$;

-- Passes if no query differs, and the engine decided at least this share of the calls of each kind.
CREATE FUNCTION all_agree(cases text, least_decided numeric, description text) RETURNS SETOF text
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE results AS
                    SELECT kind, query, differs, decided FROM (%s OFFSET 0) c (kind, query, stock), compare(query, stock)', cases);
    RETURN NEXT is_empty('SELECT query FROM results WHERE differs', description);
    RETURN NEXT is_empty(format('SELECT kind, avg(decided) FROM results GROUP BY kind
                                 HAVING (avg(decided) >= %s) IS NOT TRUE', least_decided), description || ', by the engine');
    RETURN NEXT diag(format('%s: %s queries, %s%% of calls decided', description, count(*), round(100 * avg(decided), 2)))
    FROM results;
    DROP TABLE results;
END $$;

CREATE TABLE regexes AS
SELECT id, span_regex() AS regex,
       's' || coalesce(' COLLATE ' || (SELECT quote_ident(collname) FROM pg_collation
                                       WHERE collname = (ARRAY['C', 'und-x-icu'])[id % 5]), '') AS subject
FROM generate_series(1, scaled(500)) id;

SELECT all_agree($$SELECT 'groups', format('SELECT id, regexp_replace(%s, %L, ''[\&|\1|\2|\3|\4|\5|\6|\7|\8|\9]'', ''g'') FROM texts',
                                           subject, regex), NULL FROM regexes$$, 0.95, 'every group of every match');

-- A set is paired with a count, so that the order of its rows matters.
SELECT all_agree($$SELECT substring(call FROM '\w+'), format('SELECT id, %s, generate_series(1, 3) FROM texts', call), NULL
                   FROM regexes, span_calls(subject, regex) call WHERE id % 8 = 0$$, 0.85, 'every function');

SELECT all_agree($$SELECT ours, format('SELECT id, %s FROM texts', format(ours, subject, regex, id % 5 - 1)),
                                format('SELECT id, %s FROM texts', format(stock, subject, regex, id % 5 - 1))
                   FROM regexes, (VALUES
    ('gpu_extract(%s, %L, %s)', 'CASE %3$s WHEN 0 THEN regexp_substr(%1$s, %2$L) ELSE (regexp_match(%1$s, %2$L))[%3$s] END'),
    ('gpu_extract_all(%s, %L, %s)',
     'CASE WHEN s IS NULL THEN NULL
           WHEN %3$s = 0 THEN ARRAY(SELECT regexp_substr(%1$s, %2$L, 1, n) FROM generate_series(1, regexp_count(%1$s, %2$L)) n)
           ELSE ARRAY(SELECT m[%3$s] FROM regexp_matches(%1$s, %2$L, ''g'') m) END'),
    ('(gpu_split(%s, %L, 3))[:2]', '(regexp_split_to_array(%s, %L))[:2]')) forms (ours, stock)
                   WHERE id % 12 = 1$$, 0.85, 'gpustr''s own functions');

-- Arguments that change from row to row, and sets that are abandoned or read again.
CREATE TABLE rules AS
SELECT id, regex, one_of('', 'i', 'n') AS flags, span_template() AS template FROM regexes
WHERE id <= 60 AND stock_outcome(format('SELECT regexp_match('''', %L)', regex)) NOT LIKE 'ERROR%';
SELECT all_agree($$SELECT query, query, NULL FROM unnest(ARRAY[
    'SELECT t.id, r.id, regexp_match(s, regex, flags) FROM texts t, rules r WHERE t.id % 4 = 0',
    'SELECT t.id, r.id, regexp_replace(s, ''(a+)(b)?|(c)'', template, flags || ''g'') FROM texts t, rules r',
    'SELECT t.id, r.id, regexp_substr(s, ''(.)(a*)(\w)?'', 1 + r.id % 3, 1, flags, r.id % 5) FROM texts t, rules r',
    'SELECT t.id, r.id, (SELECT regexp_matches(s, regex, ''g'') LIMIT 1) FROM texts t, rules r WHERE t.id % 4 = 0',
    'SELECT t.id, r.id, (SELECT regexp_split_to_table(s, regex) OFFSET 1 LIMIT 1) FROM texts t, rules r WHERE t.id % 4 = 0',
    'SELECT id, m, n FROM texts, regexp_matches(s, ''(\w)(b)?'', ''g'') WITH ORDINALITY r (m, n)',
    'SELECT substring(s FROM ''(.)b''), max(regexp_count(s, regex)) FROM texts JOIN rules USING (id) WHERE s ~ ''a.*b'' GROUP BY 1',
    'SELECT id, regexp_split_to_array(s, ''\s+''), regexp_split_to_array(s, ''b|1'') FROM texts WHERE regexp_replace(s, ''a+'', '''') ~ ''^b''',
    'SELECT id, regexp_split_to_array(substring(s FROM ''a.*''), ''a*b'') FROM texts WHERE s LIKE ''%b%'''
]) query$$, 0.85, 'joins, sets and batches');

-- Without gpustr.force, a site starts with PostgreSQL's matcher and goes over to the engine.
SET LOCAL gpustr.force = off;
CREATE TABLE many AS SELECT n, s || n AS s FROM texts, generate_series(1, 500) n;
ANALYZE many;

-- There are several regexes because a first call that the system interrupts makes a site wait longer.
SELECT ok(bool_and(NOT differs AND decided < 1) AND bool_or(decided > 0), 'a site compiles once that has become worth it')
FROM generate_series(1, 3) try,
     compare(format($$SELECT sum(hashtext(m::text)) FROM (SELECT regexp_matches(s, '(a|b)+(c?)([0-%s]*)', 'g') AS m FROM many) q$$, try));
SELECT ok(NOT differs AND decided > 0, 'regexes that take turns do not each wait as long as a lone one')
FROM compare($$SELECT sum(cardinality(regexp_split_to_array(md5(n::text), 10 + n % 30 || '.'))) FROM generate_series(1, 60000) n$$);
SELECT ok(NOT differs AND decided = 0, 'a regex that is used once is not compiled')
FROM compare($$SELECT substring(s FROM '(a+)' || ctid::text) FROM many WHERE n < 10$$);
SELECT is(plan_of(query) LIKE '%gpustr_regexp_matches%', is_taken, query) FROM (VALUES
    ($$SELECT m FROM many, regexp_matches(s, 'a+', 'g') m$$, true),
    ($$SELECT ARRAY(SELECT regexp_matches(s, 'a+', 'g')) FROM many$$, true),
    ($$SELECT m FROM regexp_matches(version(), 'a+', 'g') m$$, false)) cases (query, is_taken);
SELECT ok(NOT differs AND decided = 1, 'one huge value is enough')
FROM compare($$SELECT md5(regexp_replace(repeat(s, 2000000), '(1+)(c|$)', '\2')) FROM (SELECT max(n) || '1' AS s FROM many) q$$);

-- A value of 600 kB pays for a try, which is a hundredth of the time that this regex needs.
CREATE FUNCTION large_regex(regex text, OUT differs boolean, OUT decided numeric) LANGUAGE sql
    RETURN compare(format('SELECT substring(repeat(s, 150000) FROM %L) FROM (SELECT max(n) || ''1'' AS s FROM many) q', regex));
SELECT ok(NOT differs AND decided = 0, 'a compile gives up at its deadline') FROM large_regex('a.*b(.*)x.{17}y(.*)');
SET LOCAL gpustr.force = on;
SELECT ok(NOT differs AND decided = 1, 'and can be made later') FROM large_regex('a.*b(.*)x.{17}y(.*)');

-- The first query compiles, and the second finds the program in the cache.
CREATE TABLE losing AS
SELECT query, (compare(query)).decided AS forced
FROM format('SELECT sum(regexp_count(s, %L)) FROM (SELECT repeat(''ab'', 40) || n AS s FROM many WHERE n < 50 OFFSET 0) q', '(?<=x.*)b') query;
SET LOCAL gpustr.force = off;
SELECT ok(NOT differs AND forced = 1 AND decided > 0 AND decided < 1, 'a program that may lose to PostgreSQL is rested')
FROM losing, compare(query);
SET LOCAL gpustr.force = on;

-- Quadratic work, a state that was never built, a backreference, a bound that the best rounds would
-- break, and too many groups.
CREATE TABLE hard (s text, regex text);
INSERT INTO hard VALUES (repeat('a', 2000) || 'c', '(a.*b|c)'), (repeat('a', 2000), '(a*?)(a*b|a)$'),
    (repeat('ab', 40), '^([ab]*)a[ab]{20}$'), ('aab', '(a)\1'), ('abcd', '^(ab|a|bcd|c|d){0,2}$'),
    ('ab', 'a' || repeat('()', 64));
SELECT ok(NOT differs AND decided = 0, 'undecided: ' || left(regex, 20))
FROM hard, compare(format('SELECT regexp_match(s, regex) FROM hard WHERE regex = %L', regex));

SELECT all_agree($$SELECT regex, format('SELECT regexp_matches(repeat(s, id), %L, ''g'') FROM texts', regex), NULL
                   FROM unnest(ARRAY['(.*)(b.*)', '(.*?)(a+)$', '^(.*)(.)', '(.{0,255})(.)', '(a.{0,200})c', '(?<=ab)(\w+)',
                                     '(\w+)(?= \w)', '(é.*)(中|a)', '()']) regex$$, 0.95, 'long strings');

-- The memory that a query holds once it has returned its first row.
CREATE FUNCTION bytes_held(query text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
    bytes numeric := (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
BEGIN
    OPEN rows NO SCROLL FOR EXECUTE query;
    MOVE rows;
    bytes := (SELECT sum(total_bytes) FROM pg_backend_memory_contexts) - bytes;
    CLOSE rows;
    RETURN bytes;
END $$;
SELECT cmp_ok(bytes_held(format('SELECT %s FROM (SELECT repeat(''a'', 500000) || id AS s FROM texts OFFSET 0) q', call)) / 500000,
              '<', 16.0, call || ' holds no more than spans')
FROM unnest(ARRAY['regexp_matches(s, ''.'', ''g'')', 'regexp_split_to_table(s, '''')']) call;

CREATE TABLE fields AS
SELECT one_of('a', 'aa', 'ab', ' ', 'é', '', repeat('a', 32), repeat('a', 33)) AS delimiter, n
FROM (SELECT generate_series(-5, 5) UNION ALL VALUES (2147483647), (-2147483648)) numbers (n), generate_series(1, 8);
SELECT ok(NOT (compare(query)).differs AND plan_of(query) LIKE '%gpustr_split_part%', query)
FROM format('SELECT id, f, split_part(s, delimiter, n) FROM texts, fields f WHERE %s', 'n <> 0') a (nonzero),
     unnest(ARRAY[nonzero, nonzero || ' OR n = 0']) query;

\if :has_vectors
CREATE TABLE agents (id serial, s text);
CREATE TABLE parser_rules (id serial, regex text);
\cd :data
\copy agents (s) FROM PROGRAM 'gzip -dc user_agents.copy.gz'
\copy parser_rules (regex) FROM PROGRAM 'cat regex_uap_browser.copy regex_uap_os.copy regex_uap_device.copy'

-- Each rule gets agents that it matches, and some others.  TEST_SCALE=3 takes every rule.
CREATE TABLE samples AS
SELECT regex, (array_agg(s ORDER BY md5(s)))[:scaled(33)] || ARRAY(SELECT s FROM agents WHERE id % 1000 < scaled(1)) AS agents
FROM (SELECT regex FROM parser_rules WHERE id % 3 < scaled(1)) r JOIN agents ON s ~ regex GROUP BY regex;
CREATE INDEX ON samples USING hash (regex);
CREATE TABLE parsed AS
SELECT regex, differs, decided FROM samples,
     compare(format('SELECT n, regexp_match(s, %L) FROM samples, unnest(agents) WITH ORDINALITY a (s, n) WHERE regex = %1$L', regex));
SELECT is_empty('SELECT regex FROM parsed WHERE differs', 'the groups of the ua-parser rules');
SELECT cmp_ok(avg((decided = 1)::integer), '>=', 0.85, 'most rules never need PostgreSQL''s matcher') FROM parsed;
SELECT diag(format('%s of the %s rules that match an agent never need it', count(*) FILTER (WHERE decided = 1), count(*)))
FROM parsed;
\else
SELECT skip('there is no ../shared/data', 2);
\endif
SELECT finish();
ROLLBACK;
