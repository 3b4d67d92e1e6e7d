-- Real rule lists on real text, against the stock operators.  TEST_SCALE=100 takes all of the text.
\if :has_vectors
BEGIN;
SELECT no_plan();
CREATE TABLE agents (id serial, s text);
CREATE TABLE prose (id serial, s text);
CREATE TABLE rules (list text DEFAULT current_setting('test.list'), id serial, pattern text);
\cd :data
\copy agents (s) FROM PROGRAM 'gzip -dc user_agents.copy.gz'
\copy prose (s) FROM PROGRAM 'gzip -dc prose.copy.gz'
SET test.list = 'regex_uap_browser';
\copy rules (pattern) FROM 'regex_uap_browser.copy'
SET test.list = 'regex_uap_os';
\copy rules (pattern) FROM 'regex_uap_os.copy'
SET test.list = 'regex_uap_device';
\copy rules (pattern) FROM 'regex_uap_device.copy'
SET test.list = 'regex_crawler';
\copy rules (pattern) FROM 'regex_crawler.copy'
SET test.list = 'like_crawler';
\copy rules (pattern) FROM 'like_crawler.copy'
SET test.list = 'keywords_crawler';
\copy rules (pattern) FROM 'keywords_crawler.copy'
SET test.list = 'keywords_prose';
\copy rules (pattern) FROM 'keywords_prose.copy'

CREATE TABLE texts AS
SELECT id, s FROM agents WHERE id <= scaled(600)
UNION ALL SELECT -id, s FROM prose WHERE id % 100 < scaled(1);
CREATE TABLE indexed AS TABLE texts;
CREATE INDEX ON indexed USING gpustr (s);
ANALYZE texts, indexed, rules;

CREATE FUNCTION check_list(name text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    condition text := CASE left(name, 4) WHEN 'rege' THEN 's ~ pattern' WHEN 'like' THEN 's LIKE pattern'
                                         ELSE 'strpos(s, pattern) > 0' END;
    list text := format('(SELECT row_number() OVER (ORDER BY id)::integer AS n, pattern
                          FROM rules WHERE list = %L) r', name);
    patterns text[] := ARRAY(SELECT pattern FROM rules r WHERE r.list = name ORDER BY id);
    first text := CASE left(name, 4) WHEN 'rege' THEN 'gpu_regex_first' WHEN 'keyw' THEN 'gpu_contains_first' END;
    rows_before bigint := engine_rows();
    rechecks_before bigint := (SELECT sum(rechecks) FROM gpustr_stats);
    source text;
BEGIN
    -- One rule at a time, which PostgreSQL then compiles only once.
    SET LOCAL gpustr.enabled = off;
    EXECUTE format('CREATE TABLE pairs AS SELECT unnest(ARRAY(SELECT id FROM texts WHERE %s)) AS id, n FROM %s',
                   condition, list);
    SET LOCAL gpustr.enabled = on;
    FOREACH source IN ARRAY '{texts,indexed}'::text[] LOOP
        RETURN NEXT is(outcome(format('SELECT n, count(*) FROM %s JOIN %s ON %s GROUP BY n', source, list, condition)),
                       outcome('SELECT n, count(*) FROM pairs GROUP BY n'), format('%s joined to %s', name, source));
        CONTINUE WHEN first IS NULL;
        RETURN NEXT is(outcome(format('SELECT %s(s, %L), count(*) FROM %s GROUP BY 1', first, patterns, source)),
                       outcome('SELECT coalesce(n, 0), count(*) FROM texts
                                LEFT JOIN (SELECT id, min(n) AS n FROM pairs GROUP BY id) firsts USING (id)
                                GROUP BY 1'), format('first of %s on %s', name, source));
    END LOOP;
    RETURN NEXT bag_eq(format('SELECT id, n FROM texts JOIN %s ON %s', list, condition), 'TABLE pairs',
                       name || ', pair by pair');
    RETURN NEXT ok(engine_rows() > rows_before, name || ' ran on the engine');
    RETURN NEXT cmp_ok((sum(rechecks) - rechecks_before)::bigint, '<', scaled(10)::bigint,
                       name || ' needed hardly any recheck') FROM gpustr_stats;
    DROP TABLE pairs;
END $$;

SELECT check_list(list) FROM rules GROUP BY list;

-- Long rules from other dialects are exact.  A quarter of each list is enough for a large set.
SET test.list = 'pcre_crs';
\copy rules (pattern) FROM 'pcre_crs.copy'
SET test.list = 'pcre_grok';
\copy rules (pattern) FROM 'pcre_grok.copy'
CREATE TABLE logs (id serial, s text);
\copy logs (s) FROM PROGRAM 'gzip -dc access_log.copy.gz'
DELETE FROM logs WHERE id % 100 >= scaled(1);
CREATE TABLE translated AS
SELECT list, id, regex FROM (SELECT * FROM rules WHERE list LIKE 'pcre%' AND id % 4 < scaled(1) OFFSET 0) r,
                            gpustr_try_translate(pattern, 'pcre') WHERE regex IS NOT NULL;
SELECT gpustr_stats_reset() AS ignored \gset
SELECT is(md5(outcome(format('SELECT t.id, l.id FROM logs l JOIN translated t ON s ~ regex AND list = %L', name))),
          md5(stock_outcome(format('SELECT id, unnest(ARRAY(SELECT id FROM logs WHERE s ~ regex))
                                    FROM translated WHERE list = %L', name))), name || ', translated')
FROM unnest('{pcre_crs,pcre_grok}'::text[]) name;
SELECT ok(engine_rows() > 0 AND pairs = 0, 'with no recheck') FROM gpustr_recheck_stats;
SELECT is(bool_or(recheck), false, 'nor do the grammars of host names need one alone')
FROM (SELECT pattern FROM rules WHERE list = 'pcre_grok' AND strpos(pattern, '{0,62}') > 0
      ORDER BY length(pattern) LIMIT scaled(12)) r, gpustr_explain(gpustr_translate(pattern, 'pcre'), 'regex');
SELECT finish();
ROLLBACK;
\else
\echo 1..0 # SKIP there is no ../shared/data
\endif
