-- A hypertable with chunks of every kind, and random statements on it.  Load queries.sql first.
-- Its ten days end tomorrow.  The oldest three are compressed, and the third has newer rows beside.
CREATE TABLE hyper (ts timestamptz NOT NULL, LIKE plain);
SELECT create_hypertable('hyper', by_range('ts', interval '1 day'));
CREATE FUNCTION day(n integer) RETURNS timestamptz IMMUTABLE LANGUAGE sql RETURN :'today'::timestamptz + (n - 9) * interval '24 h';
CREATE FUNCTION hyper_rows(first integer, last integer) RETURNS SETOF hyper LANGUAGE sql AS $$
    SELECT day(0) + id * interval '172.7 s', id, id % 7, words(), words()::varchar(40), words()::char(12)
    FROM generate_series(first, last) id
$$;
INSERT INTO hyper SELECT * FROM hyper_rows(1, 5000) WHERE id NOT BETWEEN 1100 AND 1200;
CREATE INDEX hyper_panels ON hyper USING gpustr (ts, id, k, s, v) WITH (segment_pages = 4);
ALTER TABLE hyper SET (timescaledb.compress, timescaledb.compress_segmentby = 'k', timescaledb.compress_orderby = 'ts DESC');
SELECT compress_chunk(chunk) FROM show_chunks('hyper', older_than => day(3)) chunk;
INSERT INTO hyper SELECT * FROM hyper_rows(1100, 1200);
VACUUM ANALYZE;
DELETE FROM hyper WHERE ts > day(8) AND id % 11 = 0;

CREATE TABLE rules AS SELECT n, one_of('^ab', 'a+ ', 'é.', '1$', 'ba|c c') AS regex FROM generate_series(1, 6) n;
ANALYZE rules;

CREATE FUNCTION period() RETURNS text LANGUAGE sql RETURN format(one_of(
    'true', 'ts >= day(%s)', 'ts >= day(%s)', 'ts < day(%s)', 'ts BETWEEN day(%s) AND day(%1$s + 2)',
    'ts > now() - interval ''%s days''', 'ts > now() - interval ''%s days''', 'ts < now() - interval ''%s days''',
    'ts > (SELECT day(%s) FROM few LIMIT 1)', 'ts::date >= day(%s)::date', 'k = %s'), floor(random() * 9));

CREATE FUNCTION bucket() RETURNS text LANGUAGE sql RETURN one_of(
    'time_bucket(''1 h'', ts)', 'time_bucket(''7 h 1 s'', ts)', 'time_bucket(''1 week'', ts)', 'time_bucket(''2 months'', ts)',
    'time_bucket(''5 h'', ts, day(6) + interval ''1 min'')', 'time_bucket(''1 day'', ts, interval ''3 h'')',
    'time_bucket(''1 day'', ts, ''Asia/Kathmandu'')', 'time_bucket(''45 min'', ts, ''America/Havana'')', 'date_trunc(''day'', ts)');

CREATE FUNCTION hyper_source() RETURNS text LANGUAGE sql RETURN CASE WHEN random() < 0.8 THEN 'hyper' ELSE one_of(
    (SELECT chunk::text FROM show_chunks('hyper') chunk ORDER BY 1 OFFSET 1 LIMIT 1),
    (SELECT chunk::text FROM show_chunks('hyper', day(3), day(2)) chunk),
    '(TABLE hyper UNION ALL SELECT day(5), * FROM plain)', '(TABLE hyper OFFSET 0)') || ' hyper' END;

CREATE FUNCTION hyper_statement() RETURNS text LANGUAGE sql RETURN format(one_of(
        'SELECT id FROM %s WHERE %s',
        'SELECT id, %3$s, %4$s FROM %1$s WHERE %2$s',
        'SELECT count(*) FROM %s WHERE %s',
        'SELECT count(*), count(*) FILTER (WHERE %3$s) FROM %1$s WHERE %2$s',
        'SELECT %4$s, count(*) FROM %1$s WHERE %2$s GROUP BY 1',
        'SELECT %5$s, count(*), max(id) FROM %1$s WHERE %2$s GROUP BY 1',
        'SELECT %5$s, k, sum(id) FILTER (WHERE %3$s) FROM %1$s WHERE %2$s GROUP BY 1, 2 ORDER BY 1 DESC, 2 LIMIT 9',
        'SELECT time_bucket_gapfill(''5 h'', ts, day(-1), day(11)), locf(count(*)), sum(%4$s) FROM %1$s WHERE %2$s GROUP BY 1',
        'SELECT id, %3$s FROM %1$s WHERE %2$s ORDER BY ts DESC LIMIT 7',
        'SELECT ts FROM %s WHERE %s ORDER BY ts LIMIT 300',
        'SELECT id FROM %s WHERE %s ORDER BY id DESC LIMIT 7',
        'SELECT max(ts), min(ts) FROM %s WHERE %s',
        'SELECT last(id, ts) FROM %s WHERE %s',
        'SELECT DISTINCT k FROM %s WHERE %s',
        'SELECT n, count(*) FROM %s JOIN rules ON s ~ regex WHERE %s GROUP BY n',
        'SELECT w, (SELECT count(*) FROM %s WHERE %s AND ts > day(few.k)) FROM few',
        'SELECT w, id FROM few, LATERAL (SELECT id FROM %s WHERE %s AND ts < day(few.k) ORDER BY ts DESC LIMIT 2) l',
        'SELECT count(*) FROM %s JOIN (SELECT ts AS other FROM hyper WHERE v ~ ''a'') o ON ts = other WHERE %s',
        'SELECT w, id FROM few JOIN %s USING (k) WHERE %s',
        'SELECT count(*) FROM %s WHERE %s AND k IN (SELECT k FROM few WHERE k < 2)',
        'SELECT id FROM %s WHERE %s AND v LIKE ''%%a%%'' AND s ~ ''a+b''',
        'SELECT DISTINCT ON (k) k, ts FROM %s WHERE %s ORDER BY k, ts DESC',
        'DELETE FROM hyper WHERE %2$s RETURNING id',
        'DELETE FROM hyper WHERE k = 2 AND %3$s',
        'DELETE FROM hyper USING rules WHERE k = 2 AND s ~ regex',
        'UPDATE hyper SET c = %4$s WHERE %2$s RETURNING id, c'),
    hyper_source(), period() || ' AND ' || condition(floor(random() * 2)::integer), condition(1), chain(), bucket());
