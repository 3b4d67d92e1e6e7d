-- What the pgTAP tests share.  They run once for each engine, with gpustr.engine set for them.
CREATE EXTENSION pgtap;

-- A query's rows in order of their text, or its error.  The query may use $1 and $2.  Through a
-- cursor it is read a few rows at a time; otherwise it may run in parallel.
CREATE FUNCTION outcome(query text, through_cursor boolean = false, one text = NULL,
                        two text = NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    next_row record;
    rows text[];
BEGIN
    IF through_cursor THEN
        FOR next_row IN EXECUTE query USING one, two LOOP
            rows := rows || next_row::text;
        END LOOP;
    ELSE
        EXECUTE format('SELECT array_agg(q::text) FROM (%s OFFSET 0) q', query)
            INTO rows USING one, two;
    END IF;
    RETURN (SELECT coalesce(string_agg(r, ' ' ORDER BY r COLLATE "C"), '') FROM unnest(rows) r);
EXCEPTION WHEN data_exception OR feature_not_supported OR indeterminate_collation THEN
    RETURN format('ERROR %s %s', SQLSTATE, SQLERRM);
END $$;

CREATE FUNCTION stock_outcome(query text, through_cursor boolean = false, one text = NULL,
                              two text = NULL) RETURNS text
LANGUAGE sql SET gpustr.enabled = off AS 'SELECT outcome(query, through_cursor, one, two)';

CREATE FUNCTION engine_rows() RETURNS bigint LANGUAGE sql
    RETURN (SELECT rows FROM gpustr_stats WHERE engine = current_setting('gpustr.engine'));

CREATE FUNCTION plan_of(query text, one text = NULL, two text = NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan USING one, two;
    RETURN plan::jsonb -> 0;
EXCEPTION WHEN data_exception THEN
    RETURN '';
END $$;

-- Passes if the query has the stock outcome, even if gpustr left all of it to PostgreSQL.
CREATE FUNCTION same(query text) RETURNS text
    RETURN is(md5(outcome(query)), md5(stock_outcome(query)), left(query, 150));

-- Passes if the query has the stock outcome, and this run's engine did some of the work.
CREATE FUNCTION agrees(query text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows_before bigint := engine_rows();
    ours text := outcome(query);
BEGIN
    IF engine_rows() = rows_before THEN
        RETURN fail(description) || E'\n' || diag('the engine did not run: ' || left(ours, 200));
    END IF;
    RETURN is(md5(ours), md5(stock_outcome(query)), description);
END $$;

CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text LANGUAGE sql
    AS 'SELECT choices[1 + floor(random() * cardinality(choices))]';

CREATE FUNCTION some_of(most integer, VARIADIC choices text[]) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(one_of(VARIADIC choices), ''), '')
    FROM generate_series(1, floor(random() * (most + 1))::integer)
$$;

-- TEST_SCALE=10 in the environment makes the random tests ten times as long.
CREATE FUNCTION scaled(count integer) RETURNS integer LANGUAGE sql
    RETURN count * current_setting('test.scale')::integer;

-- Letters whose cases differ in length or number, depend on context, or fold into ASCII.
CREATE FUNCTION letter() RETURNS text LANGUAGE sql RETURN CASE WHEN random() < 0.75
    THEN one_of('a', 'a', 'b', 'b', 'A', 'k', 'i', 'I', 's', '1', ' ')
    ELSE one_of(E'\n', 'é', 'É', 'ß', 'ẞ', 'İ', 'ı', U&'\212A', 'ſ', 'Σ', 'σ', 'ς', 'ǅ', 'ǆ', 'Ⱥ', 'ⱥ',
                '中', '٣', '𐐀', '𐐨', '😀', U&'\0307', U&'\07FF', U&'\0800', U&'\+10FFFF', '-') END;

CREATE FUNCTION letters(fewest integer, most integer) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(letter(), ''), '')
    FROM generate_series(1, fewest + floor(random() * (most - fewest + 1))::integer)
$$;

CREATE FUNCTION like_pattern() RETURNS text LANGUAGE sql AS $$
    SELECT one_of('%', '%', '') || some_of(4, letter(), letter(), letter(), '%', '_', '\%', '\\', '\a')
           || one_of('%', '%', '')
$$;

CREATE FUNCTION regex(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE CASE WHEN depth = 0 THEN floor(random() * 3) ELSE floor(random() * 10) END
        WHEN 0 THEN letters(1, 3)
        WHEN 1 THEN letter()
        WHEN 2 THEN one_of('.', '.*', '\w', '\W', '\d', '\s', '[[:upper:]]', '[^a]', '[a-é]', '^', '$',
                           '[α-𐐨]', '\y', '\m', '\M', '\Y', '\A', '\Z', '(.|\n)', 'a.{14}b')
        WHEN 3 THEN format('(%s|%s)', regex(depth - 1), regex(depth - 1))
        WHEN 4 THEN format('(?:%s)%s', regex(depth - 1), one_of('*', '+', '?', '*?', '{2}', '{1,3}'))
        WHEN 5 THEN format('(?%s%s)', one_of('=', '!', '<=', '<!'), regex(0))
        WHEN 6 THEN format('(%s)%s', regex(0), one_of('\1', '', '', ''))
        ELSE regex(depth - 1) || regex(depth - 1) END;
END $$;
