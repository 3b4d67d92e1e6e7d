-- The tables for traps.sql.  :scale multiplies the rows of the large ones.  Paragraphs are run at
-- the same time, so none may use another's tables.

-- Short headings, with bodies that are stored out of line, or compressed.
CREATE TABLE memo AS
SELECT 'Memo ' || n AS heading,
       (SELECT string_agg(md5(n || '/' || part), '') FROM generate_series(1, 200) part) AS body
FROM generate_series(1, 2000 * :scale) n;
CREATE TABLE post AS
SELECT n AS id, repeat(md5(n::text) || ' and so on and on ', 300) AS body
FROM generate_series(1, 100000 * :scale) n;

-- A quarter of the names have each trade.
CREATE TABLE shop AS
SELECT n AS id, ('{Café,Florist,Garage,Bookbinder}'::text[])[1 + n % 4] || ' ' || md5(n::text) AS name
FROM generate_series(1, 100000 * :scale) n;
ALTER TABLE shop ADD PRIMARY KEY (id);
CREATE INDEX ON shop USING gpustr (name);

CREATE TABLE request AS
SELECT n AS id, hashint4(n) AS rank, md5(n::text) || ' served GET /shop/basket code=200' AS line,
       left(md5((n % 20)::text), 2) || '.' AS separator
FROM generate_series(1, 500000 * :scale) n;
CREATE INDEX ON request USING gpustr (line);
CREATE TABLE short_rule AS SELECT n, '%' || left(md5(n::text), 2) || '%' AS pattern FROM generate_series(1, 50) n;

CREATE TABLE visit AS SELECT n AS id, md5(n::text) || ' GET /shop' AS line FROM generate_series(1, 200000) n;
CREATE INDEX ON visit USING gin (line gin_trgm_ops);
CREATE TABLE indicator AS SELECT left(md5((41 * n)::text), 12) AS word FROM generate_series(1, 200) n;

-- More regexes with a backreference than PostgreSQL keeps compiled.
CREATE TABLE reply AS SELECT 'peer' || n || ' said 55' AS line FROM generate_series(1, 100) n;
CREATE TABLE echo_rule AS SELECT '(\w)\1|label' || n AS pattern FROM generate_series(1, 200) n;

-- The planner expects "one = other" to keep few of these rules, but it keeps all.
CREATE TABLE long_rule AS
SELECT 1 AS one, 1 AS other, CASE n WHEN 1 THEN '%GET%' ELSE '%' || n || repeat('z', 60) || '%' END AS pattern
FROM generate_series(1, 2000000) n;

CREATE TABLE slice (id integer, line text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE slice_%s PARTITION OF slice FOR VALUES FROM (%s) TO (%s)', n, n * 1000, (n + 1) * 1000)
FROM generate_series(0, 199) n \gexec
INSERT INTO slice SELECT n, md5(n::text) FROM generate_series(0, 199999) n;
CREATE INDEX ON slice USING gpustr (line);

CREATE TABLE sliver (id integer, line text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE sliver_%s PARTITION OF sliver FOR VALUES FROM (%s) TO (%s)', n, n * 10, (n + 1) * 10)
FROM generate_series(0, 749) n \gexec

CREATE TABLE event AS
SELECT n AS id, timestamptz '2026-03-01Z' + n * interval '1 second' AS ts, 'kind' || n % 50 AS kind,
       repeat(md5(n::text), 6) AS detail, md5('s' || n) AS summary, md5('l' || n)::citext AS login
FROM generate_series(1, 200000 * :scale) n;
CREATE INDEX ON event (id);
CREATE INDEX ON event USING gpustr (detail);
CREATE INDEX ON event USING gpustr (summary);
CREATE INDEX ON event USING gpustr (login);

-- Two dozen fields, as a Sigma rule's converter expects them.
SELECT format('CREATE TABLE audit AS SELECT %s FROM generate_series(1, %s) n',
              string_agg(format('md5(n || ''/%s'') AS field%s', field, field), ', '), 10000 * :scale)
FROM generate_series(0, 23) field \gexec
