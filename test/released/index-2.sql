-- The table of the sample of format 2.  Its index has every stored form but enums, whose OIDs vary;
-- NULLs and values that are not stored; plain text, labels and codes; frozen segments with and
-- without tombstones; an empty slot; free extents; and a sealed and an open tail.  Being unlogged,
-- it has no LSNs.
CREATE UNLOGGED TABLE sample (n integer, s text, label char(3), b boolean, i2 smallint, f float8,
                              d numeric(9, 2), t timestamp, u uuid, brief text) WITH (autovacuum_enabled = off);
ALTER TABLE sample ALTER s SET STORAGE EXTERNAL;
CREATE TEMP VIEW made (n, s, label, b, i2, f, d, t, u, brief) AS
SELECT n, CASE WHEN n % 50 <> 0 THEN n || repeat('éx', CASE n % 777 WHEN 0 THEN 6000 WHEN 1 THEN 4000 ELSE abs(n) % 40 * 9 END) END,
       nullif(n % 5, 0), n % 3 = 0, nullif(n % 7, 0) - 3, -n / 8.0, CASE n % 333 WHEN 0 THEN 'NaN' ELSE n / 4.0 END,
       timestamp '2026-01-01' + n * interval '1 hour', md5((n / 9)::text)::uuid, 'row ' || nullif(n, 1700)
FROM generate_series(-900, 2000) n;
INSERT INTO sample SELECT * FROM made WHERE n <= 1500;
CREATE INDEX sample_s ON sample USING gpustr (n, s, label, b, i2, f, d, t, u, brief) WITH (segment_pages = 8);
INSERT INTO sample SELECT * FROM made WHERE n > 1500;
DELETE FROM sample WHERE n <= 1400 AND (n <= 1100 OR n % 2 = 0) OR n % 397 = 0;
VACUUM (INDEX_CLEANUP ON) sample;
DELETE FROM sample WHERE n = 1600;
VACUUM (INDEX_CLEANUP ON) sample;
INSERT INTO sample SELECT * FROM made WHERE n BETWEEN 1 AND 500;
SELECT pg_relation_filepath('sample_s');
