-- The table of the sample of format 1.  Its index has NULLs, values that span pages or are not stored,
-- tombstones, a compacted segment, an emptied one and a spare area.  Being unlogged, it has no LSNs.
CREATE UNLOGGED TABLE sample (n integer, s text) WITH (autovacuum_enabled = off);
ALTER TABLE sample ALTER s SET STORAGE EXTERNAL;
CREATE INDEX sample_s ON sample USING gpustr (s) WITH (segment_pages = 2);
INSERT INTO sample
SELECT n, CASE WHEN n % 50 <> 0 THEN n || repeat('éx', CASE n WHEN 777 THEN 3000 WHEN 778 THEN 1000 ELSE n % 40 END) END
FROM generate_series(1, 1500) n;
DELETE FROM sample WHERE n <= 250 OR (n <= 500 AND n % 2 = 0) OR n % 97 = 0;
VACUUM (INDEX_CLEANUP ON) sample;
SELECT pg_relation_filepath('sample_s');
