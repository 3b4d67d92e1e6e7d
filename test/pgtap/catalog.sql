BEGIN;
SELECT plan(4);

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gpustr');
CREATE VIEW functions AS
SELECT p.* FROM pg_proc p JOIN members ON classid = 'pg_proc'::regclass AND objid = p.oid;

SELECT is_empty($$SELECT pg_describe_object(classid, objid, 0) FROM members
                  WHERE classid <> 'pg_type'::regclass
                    AND obj_description(objid, classid::regclass::name) IS NULL$$,
                'every object has a comment');
SELECT is_empty($$SELECT proname FROM functions
                  WHERE proname LIKE 'gpu\_%' AND (provolatile <> 'i' OR proparallel <> 's')$$,
                'the functions are immutable and parallel safe');
SELECT is_empty($$SELECT proname FROM functions
                  WHERE proname LIKE 'gpu\_%' AND proisstrict = (proname ~ '(?<!extract)_(any|all)$')$$,
                'all are strict but the ANY and ALL forms');
SELECT is_empty('SELECT proname FROM functions WHERE proleakproof', 'none claims to be leakproof');
ROLLBACK;
