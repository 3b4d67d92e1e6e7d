# A row that changes while a batch node's statement waits for it is rechecked, as in a stock plan.

setup
{
    CREATE TABLE t (id integer, s text);
    INSERT INTO t VALUES (1, 'an error'), (2, 'an error'), (3, 'an error'), (4, 'fine');
}

teardown { DROP TABLE t; }

session writer
step change
{
    BEGIN;
    UPDATE t SET s = 'solved' WHERE id = 1;
    UPDATE t SET s = 'error again' WHERE id = 2;
    DELETE FROM t WHERE id = 3;
}
step commit { COMMIT; }
step vacuum { VACUUM t; }

session reader
setup { LOAD 'gpustr'; SET gpustr.force = on; SET gpustr.engine = cpu; }
step plan { EXPLAIN (COSTS OFF) SELECT * FROM t WHERE s ~ 'err.r' FOR UPDATE; }
step update { UPDATE t SET s = s || ', ' || (s LIKE '%again') WHERE s ~ 'err.r' RETURNING *; }
step delete { DELETE FROM t WHERE s ~ 'err.r' RETURNING *; }
step lock { SELECT *, s ILIKE '%AGAIN' AS again FROM t WHERE s ~ 'err.r' FOR UPDATE; }
step open { BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT * FROM t WHERE s ~ 'err.r'; FETCH c; }
step finish { FETCH ALL c; COMMIT; }

permutation change update commit
permutation change delete commit
permutation plan change lock commit

# The rows of a batch are read again after the table has changed.
permutation open change commit vacuum finish
