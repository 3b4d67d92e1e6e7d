# Write skew is detected even where a count touches no heap page, or finds no row.

setup
{
    CREATE TABLE t (s text, k integer DEFAULT 1);
    INSERT INTO t SELECT 'on call' FROM generate_series(1, 2);
    CREATE INDEX ON t USING gpustr (k, s);
}
setup { VACUUM t; }

teardown { DROP TABLE t; }

session one
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; LOAD 'gpustr'; SET gpustr.force = on; }
step count1 { SELECT count(*) FROM t WHERE s LIKE 'on%'; }
step groups1 { SELECT k, count(*) FROM t WHERE s LIKE '%b' AND k > 0 GROUP BY k; }
step absent1 { SELECT count(*) FROM t WHERE s LIKE '%b'; }
step delete1 { DELETE FROM t WHERE ctid = '(0,1)'; }
step insert1 { INSERT INTO t VALUES ('a'); }
step commit1 { COMMIT; }

session two
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; LOAD 'gpustr'; SET gpustr.force = on; }
step count2 { SELECT count(*) FROM t WHERE s LIKE 'on%'; }
step newest2 { SELECT k FROM t WHERE s LIKE '%a' ORDER BY k DESC LIMIT 1; }
step absent2 { SELECT count(*) FROM t WHERE s LIKE '%a'; }
step delete2 { DELETE FROM t WHERE ctid = '(0,2)'; }
step insert2 { INSERT INTO t VALUES ('b'); }
step commit2 { COMMIT; }

permutation count1 count2 delete1 delete2 commit1 commit2
permutation delete1 delete2 count1 count2 commit1 commit2
permutation absent1 absent2 insert1 insert2 commit1 commit2
permutation insert1 insert2 absent1 absent2 commit1 commit2
permutation groups1 newest2 insert1 insert2 commit1 commit2
