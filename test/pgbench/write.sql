\set kind random(1, 10)
\set n random(1, 1000000)
\set at random(0, 99)
BEGIN;
\if :kind <= 3
INSERT INTO logs (s) SELECT line(:n + i) FROM generate_series(1, 30) i;
\elif :kind <= 5
DELETE FROM logs WHERE id IN (SELECT id FROM logs WHERE id % 100 = :at LIMIT 45 FOR UPDATE SKIP LOCKED);
\elif :kind <= 7
UPDATE logs SET s = line(:n + id)
WHERE id IN (SELECT id FROM logs WHERE id % 100 = :at LIMIT 20 FOR UPDATE SKIP LOCKED);
\elif :kind <= 8
UPDATE logs SET k = k + 1
WHERE id IN (SELECT id FROM logs WHERE id % 100 = :at LIMIT 20 FOR UPDATE SKIP LOCKED);
\else
-- No index has this column, so the update can be HOT.
UPDATE logs SET visits = visits + 1
WHERE id IN (SELECT id FROM logs WHERE id % 100 = :at LIMIT 20 FOR UPDATE SKIP LOCKED);
\endif
\if :n % 4 = 0
ROLLBACK;
\else
COMMIT;
\endif
