# In one snapshot the index and the heap agree, whatever happens after the snapshot was taken.

setup
{
    CREATE TABLE t (id integer, k integer, s text,
                    tag text GENERATED ALWAYS AS ('tag ' || id % 3) STORED)
        WITH (autovacuum_enabled = off, fillfactor = 50);
    INSERT INTO t SELECT n, 0, repeat(CASE WHEN n % 10 = 0 THEN 'err ' ELSE 'ok ' END, 30)
    FROM generate_series(1, 1000) n;
    CREATE INDEX t_s ON t USING gpustr (id, tag, s) WITH (segment_pages = 2);
}

teardown { DROP TABLE t; }

session writer
step vacuum { VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t; }
step abort { BEGIN; INSERT INTO t SELECT -id, k, s FROM t; ROLLBACK; }
step insert { INSERT INTO t SELECT id + 2000, k, 'err' FROM t WHERE id <= 600; }
step mix { INSERT INTO t SELECT id + 5000, 0, s FROM t WHERE id > 0; DELETE FROM t WHERE id > 5000 AND id % 20 <> 0; }
step change { UPDATE t SET k = 1 WHERE id % 20 = 0; UPDATE t SET s = 'ok' WHERE id = 10; DELETE FROM t WHERE id = 30; }
step truncate { TRUNCATE t; }
step begin { BEGIN; INSERT INTO t VALUES (0, 0, 'err'); }
step commit { COMMIT; }

session reader
setup { LOAD 'gpustr'; SET gpustr.force = on; }
step plan { EXPLAIN (COSTS OFF) SELECT count(*) FROM t WHERE s ~ 'er+'; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step count { SELECT (SELECT count(*) FROM t WHERE s ~ 'er+') AS counted, count(*), sum(k) FROM t WHERE s ~ 'er+'; }
step panels
{
    SELECT tag, count(*), max(id) FROM t WHERE s ~ 'er+' GROUP BY tag ORDER BY tag;
    SELECT id FROM t WHERE s ~ 'er+' ORDER BY id DESC LIMIT 2;
}
step open { BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT id FROM t WHERE s ~ 'er+'; MOVE 1 IN c; }
step drain
{
    DO $$ DECLARE c refcursor := 'c'; moved bigint;
          BEGIN MOVE ALL FROM c; GET DIAGNOSTICS moved = ROW_COUNT; RAISE NOTICE '% more rows', moved; END $$;
}
step end { COMMIT; }
step rebuild { REINDEX INDEX CONCURRENTLY t_s; }
step check { SELECT gpustr_check('t_s'); }

# Entries of an aborted insert are not counted, before or after VACUUM marks their pages visible.
permutation plan vacuum abort count snapshot vacuum count end

permutation vacuum snapshot insert change vacuum count panels end count vacuum count panels check

# Compaction replaces the segments ahead of a cursor, and inserts reuse their pages and their TIDs.
permutation mix open vacuum insert drain end

# VACUUM freezes the tails ahead of a cursor, with entries that its snapshot sees and others.
permutation insert open insert vacuum insert drain end panels check

permutation vacuum begin count commit count truncate count
permutation begin rebuild commit count check
