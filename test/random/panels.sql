-- Random tables with a column of every type that an index holds, and functions that write random
-- dashboard panels on them.  Call setseed first, outside a transaction, with citext installed.
--
-- A panel may use $1 as a LIKE pattern, $2 as a regex, $3 as a time, $4 as an integer and $5 as a
-- limit.  Its outcome may not depend on its plan, and so:
--   * It has one kind of fault, which test.fault names by its SQLSTATE.
--   * A fault in WHERE stands under a CASE that is all of the WHERE, since quals run in any order.
--   * Where one of several equal values stands for them all, canonical() picks the same one.
--   * LIMIT follows a total order, or only the sort keys are shown.
--   * Sums of floats are kept apart, to be compared with a tolerance.  What they add up cannot
--     cancel: it is small, or of one sign.  Sums of float4 are exact, as those values are eighths.

-- Tables

SET timezone = 'UTC';

-- The labels' order is not that of their OIDs.
CREATE TYPE severity AS ENUM ('debug', 'warning', 'fatal');
ALTER TYPE severity ADD VALUE 'info' BEFORE 'warning';
CREATE DOMAIN port AS integer CHECK (VALUE >= 0);

SELECT CASE WHEN to_regcollation('"und-x-icu"') IS NULL
    THEN 'CREATE COLLATION linguistic FROM "POSIX"; CREATE COLLATION caseless FROM "POSIX"'
    ELSE 'CREATE COLLATION linguistic FROM "und-x-icu";
          CREATE COLLATION caseless (provider = icu, locale = ''@colStrength=secondary'', deterministic = false)'
    END \gexec

CREATE FUNCTION below(bound integer) RETURNS integer LANGUAGE sql RETURN floor(random() * bound);

CREATE FUNCTION at_times(chance float8, words text) RETURNS text LANGUAGE sql
    RETURN CASE WHEN random() < chance THEN words ELSE '' END;

-- The awkward values are rare, so that some segments and groups have them and others do not.
CREATE FUNCTION mostly(usual anyelement, VARIADIC awkward text[]) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN random() < 0.05 THEN NULL WHEN random() < 0.006 THEN one_of(VARIADIC awkward) ELSE usual::text END
$$;

-- Times rise with the id, roughly.  They crowd around moments at which a tested zone's clocks changed.
CREATE FUNCTION moment(id integer) RETURNS timestamptz LANGUAGE sql RETURN
    ('{1883-11-18 17:00, 1969-10-26 06:00, 1970-01-01 00:00, 1985-12-31 18:30, 2000-01-01 00:00, 2006-10-29 02:31,
       2018-02-18 02:00, 2018-11-04 03:00, 2024-03-10 07:00, 2024-04-06 15:00, 2024-10-05 15:30, 2024-11-03 06:00,
       2100-03-01 00:00}'::timestamptz[])[1 + id / 200 % 13]
    + one_of('15 min', '15 min', '1 min', '37.000001 s', '5 h')::interval * (below(25) - 12)
    - one_of('0', '0', '1 us')::interval;

-- No index has "spare".  "tame" is 0 or huge only in rows that are deleted, whose errors must not surface.
CREATE TABLE plain (
    id integer, k integer, message text, label text, code varchar(12), padded char(6), nick citext,
    word text COLLATE linguistic, loose text COLLATE caseless, flag boolean, i2 smallint, i4 integer, i8 bigint,
    f4 real, f8 float8, wide float8, huge float8, price numeric(9, 2), amount numeric(18, 4), day date,
    ts timestamp, tz timestamptz, far_day date, far_tz timestamptz, token uuid, level severity, port port,
    tame integer, spare integer
) WITH (autovacuum_enabled = off);

CREATE FUNCTION random_rows(first integer, last integer) RETURNS SETOF plain LANGUAGE sql AS $$
    SELECT id, id % 7,
        CASE WHEN id % 997 = 0 THEN (SELECT string_agg(md5(id || '.' || n), ' ab') FROM generate_series(1, 700) n)
             ELSE mostly(some_of(7, 'ab', 'AB', 'ba', 'c', ' ', 'é', 'É', 'aa', '1', E'\n'), repeat('c', 300)) END,
        mostly(one_of('api', 'api', 'Api', 'db', 'cab', 'éclair', 'ab 1', ''), 'rare', 'api '),
        mostly('ab' || below(400), '', 'ab1 ')::varchar(12),
        mostly(one_of('ab', 'ab ', ' ab', 'AB', 'é', 'c1'), '', E'ab\n', 'abcabc')::char(6),
        mostly(one_of('ab', 'AB', 'Ab', 'c', 'B', 'é', 'É') || one_of('', 'a', 'A'), '')::citext,
        mostly(some_of(3, 'a', 'B', 'b', 'é', 'z', '-', '1'), 'ß', 'İ'),
        mostly(one_of('ab', 'AB', 'aB', 'c', 'C', 'é', 'É', 'e'), ''),
        mostly(random() < 0.4, 't')::boolean,
        mostly(below(40) - 10, '-32768', '32767')::smallint,
        mostly(below(2000) - 500, '-2147483648', '2147483647', '16777217')::integer,
        mostly((below(600) - 100) * 10000000019, '-9223372036854775808', '9223372036854775807',
               '9223372036854775807', '9007199254740993')::bigint,
        mostly(CASE WHEN random() < 0.1 THEN one_of('0', '-0')::float8 ELSE (below(800) - 200) / 8.0 END,
               'NaN', 'Infinity', '-Infinity')::real,
        mostly(CASE WHEN random() < 0.1 THEN one_of('0', '-0')::float8 ELSE (below(40000) - 9000) / 1000.0 END,
               'NaN', '-NaN', 'Infinity', '-Infinity')::float8,
        mostly(one_of('0.1', '-0', '0', '5e-324', '-1e-310', '16777217', '9007199254740992', '9223372036854775808',
                      '1.7976931348623157e308', '-1.7976931348623157e308'), 'NaN', 'Infinity')::float8,
        mostly(random() * 1e6, '1.5e308', '0')::float8,
        mostly((below(20000) - 5000) / 100.0, 'NaN', '9999999.99', '-9999999.99', '0')::numeric(9, 2),
        mostly((below(2000) - 100) * 49999999999.0005, 'NaN', '99999999999999.9999', '-99999999999999.9999')::numeric(18, 4),
        mostly(moment(id)::date, 'infinity', '-infinity', '0001-01-01', '0044-03-15 BC')::date,
        mostly(moment(id)::timestamp - one_of('0', '4 h')::interval, 'infinity', '-infinity', '0044-03-15 BC')::timestamp,
        mostly(moment(id), 'infinity', '-infinity', '0001-12-31 23:59:59.999999 BC', '9999-12-31 23:30')::timestamptz,
        mostly(moment(id)::date, '4714-11-24 BC', '5874897-12-31', '294277-01-01')::date,
        mostly(moment(id), '4714-11-24 00:00 BC', '294276-12-31 23:59:59.999999')::timestamptz,
        mostly(overlay(md5(below(20)::text) PLACING below(9)::text FROM 32), repeat('0', 32), repeat('f', 32))::uuid,
        mostly(one_of('debug', 'info', 'info', 'warning'), 'fatal')::severity,
        mostly(one_of('22', '80', '443', '5432'), '0', '65535')::port,
        1 + below(9), below(100)
    FROM generate_series(first, last) id
$$;
INSERT INTO plain SELECT * FROM random_rows(1, 2600);

SELECT string_agg(attname, ', ' ORDER BY attnum) FILTER (WHERE attname <> 'spare') AS columns,
       string_agg(attname, ', ' ORDER BY attname) FILTER (WHERE attname NOT IN ('spare', 'message')) AS others,
       string_agg(format('%s %s %s', attname, format_type(atttypid, atttypmod),
                         'COLLATE ' || nullif(attcollation, 0)::regcollation), ', ' ORDER BY attnum DESC) AS reversed
FROM pg_attribute WHERE attrelid = 'plain'::regclass AND attnum > 0 \gset

CREATE TABLE vacuumed (LIKE plain) WITH (autovacuum_enabled = off);
INSERT INTO vacuumed SELECT * FROM plain WHERE id <= 1500;
CREATE INDEX ON vacuumed USING gpustr (:columns) WITH (segment_pages = 8);
INSERT INTO vacuumed SELECT * FROM plain WHERE id > 1500;
UPDATE vacuumed SET tame = 0 WHERE id % 50 = 0 OR id BETWEEN 700 AND 1000;
DELETE FROM vacuumed WHERE tame = 0;

CREATE TABLE live (LIKE plain) WITH (autovacuum_enabled = off, fillfactor = 90);
INSERT INTO live SELECT * FROM plain WHERE id <= 2000;
UPDATE live SET tame = one_of('0', '2147483647')::integer WHERE id % 300 = 1;
CREATE INDEX ON live USING gpustr (message) INCLUDE (:others) WITH (segment_pages = 16);

CREATE TABLE partial WITH (autovacuum_enabled = off) AS TABLE plain;
CREATE INDEX ON partial USING gpustr (lower(message), (spare % 10), date_trunc('hour', ts), :columns) WHERE k < 5;

CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (tz);
CREATE TABLE parted_indexed PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2000-01-01');
CREATE TABLE parted_reversed (dropped integer, :reversed);
ALTER TABLE parted_reversed DROP dropped;
ALTER TABLE parted ATTACH PARTITION parted_reversed FOR VALUES FROM ('2000-01-01') TO ('2024-03-10 07:00');
CREATE TABLE parted_streamed PARTITION OF parted FOR VALUES FROM ('2024-03-10 07:00') TO ('2024-11-01');
CREATE TABLE parted_empty PARTITION OF parted FOR VALUES FROM ('2050-01-01') TO ('2060-01-01');
CREATE TABLE parted_rest PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE plain;
CREATE INDEX ON parted_indexed USING gpustr (:columns) WITH (segment_pages = 8);
CREATE INDEX ON parted_reversed USING gpustr (:others, message);
CREATE INDEX ON parted_empty USING gpustr (:columns);
CREATE INDEX ON parted_rest USING gpustr (:columns);

CREATE TABLE empty (LIKE plain);
CREATE INDEX ON empty USING gpustr (:columns);

VACUUM ANALYZE plain, vacuumed, live, partial, parted, empty;

-- Most of the older pages stay all-visible.  An update of "spare" alone can be HOT.
DELETE FROM live WHERE id % 300 = 1 OR id BETWEEN 400 AND 440;
UPDATE live SET spare = spare + 1 WHERE id % 170 = 0;
UPDATE live SET message = message || 'ab', i4 = id, tz = tz + '1 h', label = 'new' WHERE id % 130 = 0;
INSERT INTO live SELECT * FROM plain WHERE id > 2000;
UPDATE live SET f8 = -f8, level = 'fatal' WHERE id > 2000 AND id % 9 = 0;
BEGIN;
UPDATE live SET tame = 0 WHERE id % 410 = 0;
ROLLBACK;

-- Operands

-- Constants are values that the columns have, so that tests fall on the bounds of segments.
CREATE TABLE literals AS
SELECT attname::text AS name,
       array_agg(format('%L::%s', value, CASE attname WHEN 'port' THEN 'integer' ELSE format_type(atttypid, -1) END)
                 ORDER BY value COLLATE "C") AS choices
FROM (SELECT DISTINCT key, value FROM plain, json_each_text(to_json(plain)) WHERE length(value) < 40) v
JOIN pg_attribute ON attrelid = 'plain'::regclass AND attname = key
GROUP BY attname;

CREATE FUNCTION literal(of_column text) RETURNS text LANGUAGE sql
    RETURN (SELECT one_of(VARIADIC choices) FROM literals WHERE name = of_column);

CREATE FUNCTION text_column() RETURNS text LANGUAGE sql
    RETURN one_of('message', 'label', 'label', 'code', 'padded', 'nick', 'word', 'loose');
CREATE FUNCTION integer_column() RETURNS text LANGUAGE sql RETURN one_of('k', 'i2', 'i4', 'i8', 'port', 'id');
CREATE FUNCTION exact_column() RETURNS text LANGUAGE sql
    RETURN one_of(integer_column(), integer_column(), 'price', 'amount');
CREATE FUNCTION time_column() RETURNS text LANGUAGE sql RETURN one_of('tz', 'tz', 'tz', 'ts', 'ts', 'day');
CREATE FUNCTION ordered_column() RETURNS text LANGUAGE sql RETURN one_of(
    text_column(), exact_column(), time_column(), one_of('f4', 'f8', 'wide'), one_of('level', 'far_day', 'far_tz'));
CREATE FUNCTION any_column() RETURNS text LANGUAGE sql
    RETURN CASE WHEN random() < 0.85 THEN ordered_column() ELSE one_of('flag', 'token', 'level') END;

CREATE FUNCTION zone() RETURNS text LANGUAGE sql RETURN quote_literal(one_of(
    'UTC', 'America/New_York', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'America/St_Johns', 'America/Sao_Paulo'));

-- Arithmetic that fails on no visible row.
CREATE FUNCTION arithmetic() RETURNS text LANGUAGE sql RETURN one_of(
    'k + 1', 'i2 * 3', 'i4::bigint - i2', 'id % 10', 'i4 / 100', 'i2 % 7', '-k', '100 / tame', 'tame * 1000',
    'price * 2', 'price + k', 'i2::integer');

-- A number that fails on a few rows.
CREATE FUNCTION faulty_number() RETURNS text LANGUAGE sql RETURN CASE current_setting('test.fault')
    WHEN '22003' THEN one_of('i4 + 1', 'i4 * 2', 'i4 - k', '-i4', 'i2 + i2', 'i8 + i4', 'i8 * 2', 'abs(i8)', 'i4 / -1',
                             'i4::smallint', 'f8::integer', 'gpu_round(i4, -1, true)', '(huge * 2 > 5)::integer')
    WHEN '22012' THEN one_of('100 / i2', 'id % i4', '1000 / (id - 1234)', 'price / i2')
    WHEN '22008' THEN format('extract(hour FROM %s)', one_of(
        'far_day::timestamp', 'date_trunc(''month'', far_day)', 'date_trunc(''year'', far_tz)',
        'far_tz AT TIME ZONE ' || zone(), 'far_tz + interval ''1 day''')) END;

-- Conditions

CREATE FUNCTION pattern_test() RETURNS text LANGUAGE sql RETURN format(one_of(
        '%s LIKE %2$s', '%s LIKE %2$s', '%s NOT LIKE %2$s', '%s ILIKE %2$s', '%s NOT ILIKE %2$s', '%s ~ %3$s',
        '%s !~ %3$s', '%s ~* %3$s', '%s LIKE ANY (ARRAY[%2$s, ''%%1'', NULL])', '%s ILIKE ALL (ARRAY[%2$s, ''%%a%%''])',
        '%s !~ ALL (ARRAY[%3$s, ''c$''])', '%s ~* ANY (ARRAY[%3$s, ''^d''])', 'strpos(%s, ''b'') > 0',
        'starts_with(%s, ''a'')'),
    CASE WHEN random() < 0.5 THEN 'message'
         ELSE one_of('label', 'label', 'code', 'code', 'padded', 'word', 'lower(message)', 'nick', 'loose COLLATE "C"') END,
    one_of('''%ab%''', '''%a%''', '''a%''', '''%É%''', '''%a_a%''', '''%a%b%c%''', '''%b%''', '''%1''', '''% ''', '$1'),
    one_of('''ab''', '''^a''', '''c$''', '''^(ab|ba)+''', '''(a)\1''', '''a|éc''', '''\d\s''', '''a(?=b)''', '$2'));

CREATE FUNCTION comparator() RETURNS text LANGUAGE sql RETURN one_of('=', '<>', '<', '<=', '>', '>=');

CREATE FUNCTION comparison() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    name text := any_column();
    far text := one_of(time_column(), time_column(), 'far_day', 'far_tz');
BEGIN
    RETURN CASE below(14)
        WHEN 0 THEN format('%s %s BETWEEN %s %s AND %s', name, at_times(0.2, 'NOT'), at_times(0.7, 'SYMMETRIC'),
                           literal(name), literal(name))
        WHEN 1 THEN format('%s %s IN (%s, %s, %s)', name, at_times(0.4, 'NOT'), literal(name), literal(name),
                           one_of(literal(name), literal(name), 'NULL'))
        WHEN 2 THEN name || one_of(' IS NULL', ' IS NOT NULL', ' IS NOT NULL', ' IS DISTINCT FROM ' || literal(name))
        WHEN 3 THEN format('%s %s %s', one_of(exact_column(), 'f4', 'f8', 'wide'), comparator(), one_of(
                        '0', '7', '$4', '2.5', '12.345', '0.1', '0.1::real', '''-0''::float8', '''NaN''::float8',
                        '''NaN''::numeric', '''Infinity''::numeric', '40000', '3000000000', '16777217::real',
                        '9007199254740992::float8', '9223372036854775808', '-1e30', '5::smallint'))
        WHEN 4 THEN format('%s %s %s', one_of(exact_column(), 'f4', 'f8'), comparator(), one_of(exact_column(), 'f4', 'wide'))
        WHEN 5 THEN format('%s %s %s', far, comparator(), one_of(literal(time_column()), literal(time_column()), time_column()))
        WHEN 6 THEN format('%s %s %s', far, comparator(), one_of(
                        '$3', 'now() - interval ''1 day''', 'now() - (now() - $3)', 'current_date - 7',
                        '$3 + interval ''1 day''', 'date_trunc(''day'', $3)', 'localtimestamp'))
        WHEN 7 THEN format('%s >= $3 AND %1$s < $3 + interval %L', far, one_of('1 hour', '1 day', '20 years'))
        WHEN 8 THEN format('%s %s %s', arithmetic(), comparator(), one_of('3', '$4', 'k', '(SELECT 20)'))
        WHEN 9 THEN one_of('flag', 'NOT flag', 'flag IS NOT TRUE', 'flag = (k < 3)', 'label < code', 'padded = label',
                           'word < ''b'' COLLATE "C"', 'label > ''B'' COLLATE linguistic',
                           'label = ''API'' COLLATE caseless', 'i2 = ANY (ARRAY[$4, 1, 70000])', 'i4 > ALL (''{}'')')
        -- The index cannot do these, or has no such column.
        WHEN 10 THEN one_of('spare < 60', 'spare % 10 > 2', 'length(message) > 4', 'md5(label) < ''a''',
                            'level::text <> ''info''', 'sin(k) > 0', 'i2 IN (SELECT generate_series(1, 15))')
        ELSE format('%s %s %s', name, comparator(), literal(name)) END;
END $$;

CREATE FUNCTION tree(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN '(' || CASE below(CASE WHEN depth = 0 THEN 3 ELSE 10 END)
        WHEN 0 THEN pattern_test()
        WHEN 3 THEN 'NOT ' || tree(depth - 1)
        WHEN 4 THEN tree(depth - 1) || ' AND ' || tree(depth - 1)
        WHEN 5 THEN tree(depth - 1) || ' OR ' || tree(depth - 1)
        WHEN 6 THEN tree(depth - 1) || ' OR ' || tree(depth - 1)
        WHEN 7 THEN tree(depth - 1) || one_of(' IS NOT TRUE', ' IS NOT FALSE', ' IS NOT NULL', ' IS FALSE')
        ELSE comparison() END || ')';
END $$;

CREATE FUNCTION rows_of(source text, is_faulty boolean) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF is_faulty THEN
        RETURN format('%s WHERE %s', source, format(one_of('%s > 5', 'CASE WHEN %2$s THEN %1$s > 5 ELSE %3$s END'),
                                                    faulty_number(), tree(1), pattern_test()));
    END IF;
    RETURN source || coalesce(' WHERE ' || nullif(concat_ws(' AND ',
        CASE WHEN random() < 0.65 THEN pattern_test() END,
        CASE WHEN random() < 0.6 THEN tree(2) END,
        CASE WHEN source = 'partial' AND random() < 0.9 THEN one_of('k < 5', 'k < 5', 'k <= 2') END), ''), '');
END $$;

-- Keys and aggregates

CREATE FUNCTION time_bucket() RETURNS text LANGUAGE sql RETURN format(one_of(
        'date_trunc(%2$L, %1$s)', 'date_trunc(%2$L, %1$s)', 'date_trunc(%2$L, tz)', 'date_trunc(%2$L, tz, %3$s)',
        'date_trunc(%2$L, tz AT TIME ZONE %3$s)', 'date_trunc(%2$L, ts AT TIME ZONE %3$s)',
        'date_trunc(%2$L, tz AT TIME ZONE %3$s) AT TIME ZONE %3$s', 'date_trunc(''hour'', ts)',
        'date_bin(%4$L, tz, %5$L)', 'date_bin(%4$L, ts, %5$L)', 'date_bin(%4$L, tz, $3)',
        'date_bin(%4$L, tz AT TIME ZONE %3$s, %5$L)', '%s::date', '(tz AT TIME ZONE %3$s)::date',
        'floor(extract(epoch FROM %s) / %6$s) * %6$s', 'floor(date_part(''epoch'', %s) / %6$s) * %6$s',
        'to_timestamp(floor(extract(epoch FROM %s) / %6$s) * %6$s)',
        'extract(%7$s FROM tz)', 'extract(%7$s FROM ts)', 'date_part(%7$L, %1$s)', 'extract(%7$s FROM tz AT TIME ZONE %3$s)',
        'extract(dow FROM day)', 'to_char(%s, ''YYYY-MM-DD HH24'')'),
    time_column(),
    one_of('second', 'minute', 'hour', 'hour', 'hour', 'day', 'day', 'week', 'month', 'quarter', 'year'),
    zone(),
    one_of('5 minutes', '15 minutes', '1 hour', '1 day', '7 days', '7.5 seconds'),
    one_of('2000-01-01', '1970-01-01', '2024-03-10 02:07:00.5', '2200-01-01'),
    one_of('60', '300', '3600', '86400', '7', '0.5'),
    one_of('hour', 'hour', 'dow', 'minute', 'day', 'month', 'year', 'isodow', 'week'));

CREATE FUNCTION rounded() RETURNS text LANGUAGE sql
    RETURN format('gpu_round(%s, %s)', one_of('f8', 'f8', 'f4', 'i4', 'i8', 'i2', 'price'), one_of('0', '1', '2', '-1', '-2'));

CREATE FUNCTION arms(VARIADIC results text[]) RETURNS text LANGUAGE sql AS $$
    SELECT format('CASE %s %s END',
                  string_agg(format('WHEN %s THEN %s', one_of(pattern_test(), tree(1)), one_of(VARIADIC results)), ' '),
                  at_times(0.6, 'ELSE ' || one_of(VARIADIC results)))
    FROM generate_series(0, below(4))
$$;

CREATE FUNCTION group_key() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE below(14)
        WHEN 0 THEN arms('1', '2', '3', 'k')
        WHEN 1 THEN arms('''x''', '''y''', '''z''', 'label')
        WHEN 2 THEN one_of(pattern_test(), pattern_test(), tree(1), 'gpu_contains_first(message, ''{ab,c,é}'')')
        WHEN 3 THEN rounded()
        WHEN 4 THEN one_of(arithmetic(), arithmetic(), 'spare % 10', 'lower(message)', 'coalesce(label, ''none'')',
                           'label COLLATE caseless', '''='' || f8')
        WHEN 5 THEN time_bucket()
        WHEN 6 THEN time_bucket()
        WHEN 7 THEN time_bucket()
        WHEN 8 THEN time_bucket()
        ELSE any_column() END;
END $$;

CREATE FUNCTION filtered(call text) RETURNS text LANGUAGE sql
    RETURN call || CASE WHEN random() < 0.25 THEN format(' FILTER (WHERE %s)', tree(1)) ELSE '' END;

CREATE FUNCTION exact_aggregate() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN filtered(CASE below(13)
        WHEN 0 THEN format('count(%s)', any_column())
        WHEN 1 THEN format('count(DISTINCT %s)', one_of(any_column(), any_column(), any_column(), time_bucket()))
        WHEN 2 THEN format('sum(%s)', exact_column())
        WHEN 3 THEN format('avg(%s)', exact_column())
        WHEN 4 THEN format('min(%s)', ordered_column())
        WHEN 5 THEN format('max(%s)', ordered_column())
        WHEN 6 THEN format('%s(%s)', one_of('bool_or', 'bool_and', 'every'), one_of('flag', pattern_test(), tree(1)))
        WHEN 7 THEN format('%s(%s)', one_of('sum', 'sum', 'avg', 'count', 'max'), arms('1', '0', 'i4', 'i8', 'NULL::integer'))
        WHEN 8 THEN format('%s((%s)::integer)', one_of('sum', 'avg', 'max'), one_of('flag', pattern_test(), tree(0)))
        WHEN 9 THEN one_of(format('%s(%s)', one_of('min', 'max', 'count'), rounded()),
                           format('%s(gpu_round(%s, -1))', one_of('sum', 'avg'), one_of('i4', 'i8', 'price')))
        WHEN 10 THEN one_of(format('%s(%s)', one_of('sum', 'avg', 'min'), arithmetic()), 'sum(f4)',
                            'sum(CASE WHEN flag THEN price ELSE 0 END)')
        ELSE one_of('count(*)', 'count(*)', 'count(1)') END);
END $$;

CREATE FUNCTION float_aggregate() RETURNS text LANGUAGE sql RETURN filtered(one_of(
    format('%s(%s)', one_of('sum', 'avg'), one_of('f8', 'f8', 'gpu_round(f8, 2)', 'gpu_round(f8, 1)', 'f8 * 2')),
    format('%s(%s)', one_of('sum', 'avg'), one_of('f8', 'i2::float8', arms('f8', '0::float8', 'f4::float8'))),
    one_of('avg(f4)', 'sum(gpu_round(f4, 0))')));

-- PostgreSQL computes these itself, from the index's values.
CREATE FUNCTION other_aggregate() RETURNS text LANGUAGE sql RETURN filtered(one_of(
    format('percentile_cont(%s) WITHIN GROUP (ORDER BY %s)', one_of('0.5', '0.99'), one_of('f8', 'f4', 'i4', 'price')),
    format('percentile_disc(0.9) WITHIN GROUP (ORDER BY %s)', any_column()),
    format('mode() WITHIN GROUP (ORDER BY %s)', any_column()),
    format('array_agg(%s ORDER BY id)', any_column()),
    format('%s(%s)', one_of('stddev', 'var_pop'), exact_column()),
    one_of('bit_xor(i8)', 'sum(DISTINCT i2)', 'avg(DISTINCT price)', 'string_agg(DISTINCT label, '','')')));

-- Panels

CREATE TYPE panel_row AS (exact text, floats float8[]);

-- One text for all the values of an output column that are equal.
CREATE FUNCTION canonical(expression text, output text) RETURNS text LANGUAGE sql RETURN format(
    'CASE %s::text COLLATE "C" WHEN ''-0'' THEN ''0'' ELSE %s(%1$s::text COLLATE "default") END', output,
    CASE WHEN expression ~ '\m(nick|loose|caseless)\M' AND expression !~ '^array_agg' THEN 'lower' END);

-- Writes "SELECT exact, floats rest", inside a query that gathers its rows in one array.
CREATE FUNCTION gathered(exact text[], floats text[], rest text, is_ordered boolean = false) RETURNS text
LANGUAGE sql RETURN format(
    E'SELECT array_agg(r) FROM (SELECT ROW(ROW(%s)::text, ARRAY[%s]::float8[])::panel_row AS r FROM (\n%s\n) q) q',
    concat_ws(', ', CASE WHEN is_ordered THEN 'row_number() OVER ()' END,
              (SELECT string_agg(canonical(e, 'c' || n), ', ') FROM unnest(exact) WITH ORDINALITY u (e, n))),
    (SELECT string_agg('c' || cardinality(exact) + n, ', ') FROM generate_series(1, cardinality(floats)) n),
    (SELECT format('SELECT %s %s', string_agg(format('%s AS c%s', e, n), ', '), rest)
     FROM unnest(exact || floats) WITH ORDINALITY u (e, n)));

CREATE FUNCTION positions(count integer) RETURNS text LANGUAGE sql
    RETURN (SELECT string_agg(n::text, ', ') FROM generate_series(1, count) n);

CREATE FUNCTION directed(keys integer) RETURNS text LANGUAGE sql RETURN (
    SELECT string_agg(n || one_of('', ' DESC') || one_of('', '', ' NULLS FIRST', ' NULLS LAST'), ', ')
    FROM generate_series(1, keys) n);

-- "fault" says where the panel's fault stands, if it has one.
CREATE FUNCTION group_panel(source text, fault text, has_other boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    keys text[] := ARRAY(SELECT group_key() FROM generate_series(1, one_of('0', '1', '1', '1', '2', '3')::integer));
    exact text[] := ARRAY(SELECT exact_aggregate() FROM generate_series(0, below(3)));
    floats text[] := CASE WHEN random() < 0.3 THEN ARRAY[float_aggregate()] ELSE '{}' END;
    rest text := 'FROM ' || rows_of(source, fault = 'where');
BEGIN
    IF has_other THEN
        exact := exact[2:] || other_aggregate();
    END IF;
    IF fault = 'key' THEN
        keys := keys[2:] || faulty_number();
    ELSIF fault = 'value' AND current_setting('test.fault') = '22003' AND random() < 0.3 THEN
        floats := floats || filtered(one_of('sum(huge)', 'sum(huge)', 'avg(huge)'));
    ELSIF fault = 'value' THEN
        exact := exact || filtered(format(one_of('sum(%s)', 'count(%s)', 'sum(CASE WHEN %2$s THEN %1$s END)'),
                                          faulty_number(), tree(0)));
    END IF;
    rest := concat(rest, ' GROUP BY ' || positions(cardinality(keys)), at_times(0.2, ' HAVING ' || one_of(
        'count(*) > 2', 'sum(i2) > $4', 'max(tz) > $3', 'count(DISTINCT label) > 1', 'bool_or(flag) OR min(f8) < 0')));

    -- A top ten.  Under a LIMIT, the plan decides which groups are computed, and so which can fail.
    IF fault = 'none' AND keys <> '{}' AND random() < 0.2 THEN
        RETURN gathered(keys || exact, floats, format('%s ORDER BY %s %s LIMIT 10', rest,
                        at_times(0.7, 'count(*) DESC,'), directed(cardinality(keys))), true);
    END IF;
    RETURN gathered(keys || exact, floats, rest);
END $$;

CREATE FUNCTION top_panel(source text, fault text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    keys text[] := ARRAY(SELECT CASE WHEN random() < 0.9 THEN one_of(any_column(), any_column(), 'tz', 'f8')
                                     ELSE group_key() END
                         FROM generate_series(1, one_of('1', '1', '2', '3')::integer))
                   || CASE WHEN fault IN ('key', 'value') THEN ARRAY[faulty_number()] END;
    rest text := 'FROM ' || rows_of(source, fault = 'where') || ' ORDER BY ';
    shown text[] := ARRAY['id', any_column(), one_of('spare', 'message', pattern_test())];
    count text := one_of('1', '3', '10', '20', '100', '100', '$5', '$5', '(SELECT 7)', '5000');
    skip text := at_times(0.3, ' OFFSET ' || one_of('1', '15', '400', '$5'));
BEGIN
    RETURN CASE below(6)
        WHEN 0 THEN gathered(keys || shown, '{}',
                             format('%s%s FETCH FIRST %s ROWS WITH TIES', rest, directed(cardinality(keys)), count))
        WHEN 1 THEN gathered(keys, '{}', format('%s%s%s FETCH FIRST %s ROWS %s', rest, directed(cardinality(keys)), skip,
                                                count, one_of('ONLY', 'WITH TIES')), true)
        WHEN 2 THEN gathered(keys, '{}', format('%s%s LIMIT %s%s', rest, directed(cardinality(keys)),
                                                one_of(count, count, 'nullif($5, 5)'), skip), true)
        ELSE gathered(keys || shown, '{}',
                      format('%s%s LIMIT %s%s', rest, directed(cardinality(keys) + 1), count, skip), true) END;
END $$;

-- Each is set for every panel, so that none is left over from the one before.
CREATE FUNCTION panel_settings() RETURNS text LANGUAGE sql RETURN format(
    'SET LOCAL timezone = %s; SET LOCAL enable_hashagg = %s; SET LOCAL enable_indexscan = %s; '
    'SET LOCAL enable_partitionwise_aggregate = %s; SET LOCAL work_mem = %L; SET LOCAL plan_cache_mode = %s; '
    'SET LOCAL max_parallel_workers_per_gather = %s',
    zone(), (random() < 0.7)::text, (random() < 0.93)::text, (random() < 0.3)::text, one_of('4MB', '4MB', '64kB'),
    one_of('force_custom_plan', 'force_generic_plan'), CASE WHEN random() < 0.12 THEN 2 ELSE 0 END);

CREATE TYPE panel AS (
    kind text,
    source text,
    fault text,         -- the SQLSTATE that it may raise
    settings text,
    arguments text,     -- $1 to $5
    query text          -- returns one panel_row[]; the panel itself has a line of its own
);

CREATE FUNCTION random_panel() RETURNS panel LANGUAGE plpgsql AS $$
DECLARE
    p panel;
    place text := CASE WHEN random() < 0.85 THEN 'none' ELSE one_of('where', 'key', 'value', 'value') END;
BEGIN
    p.kind := one_of('groups', 'groups', 'groups', 'groups', 'groups', 'top', 'top', 'other aggregates');
    p.source := CASE WHEN random() < 0.03 THEN 'empty'
                     ELSE one_of('vacuumed', 'vacuumed', 'live', 'live', 'partial', 'plain', 'parted') END;
    p.fault := set_config('test.fault',
                          CASE place WHEN 'none' THEN 'none' ELSE one_of('22003', '22003', '22012', '22008') END, true);
    p.settings := panel_settings();
    p.arguments := format('%L, %L, %s, %L, %s', one_of('%b%', 'a%', '%c%', '%a%', NULL), one_of('a', 'é|c', '', 'b.', NULL),
                          literal('tz'), one_of('0', '3', '20', '-5', NULL), one_of('0', '1', '5', '5', '60', '60'));
    p.query := CASE p.kind WHEN 'top' THEN top_panel(p.source, place)
                           ELSE group_panel(p.source, place, p.kind <> 'groups') END;
    RETURN p;
END $$;
