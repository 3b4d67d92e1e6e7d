-- Seeded random dashboard panels, which must have the same rows or error with gpustr on and off.
SELECT no_plan();
\getenv seed TEST_SEED
\if :{?seed} \else \set seed 1 \endif
SELECT setseed(1.0 / (1 + coalesce(nullif(:'seed', ''), '1')::integer)) AS ignored \gset
CREATE SCHEMA panel_test;
SET search_path = panel_test, public;
CREATE EXTENSION IF NOT EXISTS citext;
\ir ../random/panels.sql

CREATE TABLE panels AS SELECT random_panel() AS p FROM generate_series(1, scaled(2400));

CREATE TYPE panel_outcome AS (rows panel_row[], state text, message text, plan jsonb);

-- It is prepared, because only a generic plan keeps its parameters until it runs.
CREATE FUNCTION outcome_of(p panel, enabled boolean, OUT o panel_outcome) LANGUAGE plpgsql AS $$
DECLARE
    rows panel_row[];
    plan text;
BEGIN
    PERFORM set_config('gpustr.enabled', enabled::text, true);
    EXECUTE 'DEALLOCATE ALL';
    EXECUTE 'PREPARE panel (text, text, timestamptz, integer, bigint) AS ' || p.query;
    IF enabled THEN
        EXECUTE format('EXPLAIN (FORMAT JSON) EXECUTE panel (%s)', p.arguments) INTO plan;
        o.plan := jsonb_path_query_array(plan::jsonb, 'strict $.** ? (@."Custom Plan Provider" starts with "GpuStr")');
    END IF;
    EXECUTE format('EXECUTE panel (%s)', p.arguments) INTO rows;
    o.rows := ARRAY(SELECT r FROM unnest(rows) r ORDER BY r.exact COLLATE "C", r.floats);
EXCEPTION WHEN OTHERS THEN
    o.state := SQLSTATE;
    o.message := SQLERRM;
END $$;

-- A sum of floats may differ in its last digits.  The absolute margin is for sums that come to about 0.
CREATE FUNCTION is_close(a float8, b float8) RETURNS boolean LANGUAGE sql RETURN CASE
    WHEN a IS NOT DISTINCT FROM b THEN true
    WHEN abs(a) < 'Infinity' AND abs(b) < 'Infinity' THEN abs(a / 2 - b / 2) <= 1e-9 + 1e-12 * abs(b)
    ELSE false END;

-- NULL if there is none.
CREATE FUNCTION first_difference(ours panel_outcome, stock panel_outcome) RETURNS text LANGUAGE sql RETURN CASE
    WHEN ours.state IS DISTINCT FROM stock.state THEN format(E'ours:  %s\nstock: %s',
        coalesce(ours.state || ' ' || ours.message, cardinality(ours.rows) || ' rows'),
        coalesce(stock.state || ' ' || stock.message, cardinality(stock.rows) || ' rows'))
    WHEN ours.rows IS DISTINCT FROM stock.rows THEN (
        SELECT format(E'ours:  row %s of %s is %s %s\nstock: row %1$s of %5$s is %s %s', n, cardinality(ours.rows),
                      left(our_exact, 200), our_floats, cardinality(stock.rows), left(stock_exact, 200), stock_floats)
        FROM unnest(ours.rows, stock.rows) WITH ORDINALITY u (our_exact, our_floats, stock_exact, stock_floats, n)
        WHERE our_exact IS DISTINCT FROM stock_exact
           OR EXISTS (SELECT FROM unnest(our_floats, stock_floats) f (a, b) WHERE NOT is_close(a, b))
        LIMIT 1) END;

CREATE FUNCTION try(p panel, OUT difference text, OUT stock_state text, OUT stock_message text, OUT has_rows boolean,
                    OUT nodes text[], OUT uses_index boolean, OUT engine_ran boolean) LANGUAGE plpgsql AS $$
DECLARE
    rows_before bigint := engine_rows();
    ours panel_outcome;
    stock panel_outcome;
BEGIN
    EXECUTE p.settings;
    ours := outcome_of(p, true);
    engine_ran := engine_rows() > rows_before;
    stock := outcome_of(p, false);
    difference := first_difference(ours, stock);
    stock_state := stock.state;
    stock_message := stock.message;
    has_rows := coalesce(cardinality(stock.rows) > 0, false);
    nodes := ARRAY(SELECT node ->> 'Custom Plan Provider' FROM jsonb_array_elements(ours.plan) node);
    uses_index := coalesce(ours.plan @? '$[*]."Index Name"', false);
END $$;

SET min_parallel_table_scan_size = 0;
SET min_parallel_index_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
CREATE TABLE results AS SELECT (p).*, t.* FROM panels, try(p) t;

SELECT is(count(difference), 0::bigint, format('%s panels of %s on "%s" have the stock outcome', count(*), kind, source))
FROM results GROUP BY kind, source ORDER BY kind, source;
SELECT diag(format(E'%s;\nPREPARE panel (text, text, timestamptz, integer, bigint) AS %s;\nEXECUTE panel (%s);\n%s %s\n%s\n',
                   settings, substring(query FROM '^[^\n]*\n(.*)\n'), arguments,
                   nodes, CASE WHEN uses_index THEN 'on an index' END, difference))
FROM results WHERE difference IS NOT NULL ORDER BY length(query) LIMIT 12;

-- Panels that fail or are empty on both sides agree without testing much.
SELECT is_empty('SELECT stock_message, query FROM results WHERE stock_state <> fault LIMIT 5',
                'no panel fails but for its fault');
SELECT cmp_ok(avg(has_rows::integer), '>', 0.6, 'most panels have rows') FROM results;
SELECT ok(bool_or(stock_state IS NULL) AND bool_or(stock_state IS NOT NULL),
          format('some panels that risk error %s raise it, and some do not', fault))
FROM results WHERE fault <> 'none' GROUP BY fault ORDER BY fault;

-- Nor may they agree by falling back.  The bar leaves room for what is PostgreSQL's by design.
SELECT cmp_ok(avg(is_ours::integer), '>=', CASE kind WHEN 'top' THEN 0.2 ELSE 0.6 END,
              format('%s of %s panels of %s on "%s" ran in the engine', sum(is_ours::integer), count(*), kind, source))
FROM results, LATERAL (
    SELECT engine_ran AND (uses_index OR source = 'plain')
           AND CASE kind WHEN 'groups' THEN 'GpuStrGroupScan' = ANY (nodes)
                         WHEN 'top' THEN 'GpuStrTopScan' = ANY (nodes)
                         ELSE nodes <> '{}' END) l (is_ours)
WHERE source <> 'empty' AND has_rows GROUP BY kind, source ORDER BY kind, source;

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA panel_test CASCADE;
