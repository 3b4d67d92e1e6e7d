-- A call that gpustr has taken out of a plan still needs the right to make it, even in a cached plan.
BEGIN;
SELECT no_plan();
CREATE ROLE caller;
CREATE TABLE lines AS SELECT 'a,b id=' || n AS s FROM generate_series(1, 100) n;
CREATE TABLE rules AS SELECT 'id=' || n AS regex FROM generate_series(1, 5) n;
GRANT SELECT ON lines, rules TO caller;

CREATE FUNCTION as_caller(statement text) RETURNS text LANGUAGE plpgsql SET role = caller AS $$
BEGIN
    EXECUTE statement;
    RETURN 'allowed';
EXCEPTION WHEN insufficient_privilege THEN
    RETURN 'denied';
END $$;

CREATE FUNCTION follows_rights(function regprocedure, query text, taken_by text) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    outcomes text[];
BEGIN
    EXECUTE 'PREPARE cached AS ' || query;
    outcomes := outcomes || as_caller('EXECUTE cached');
    RETURN NEXT matches(plan_of('EXECUTE cached'), taken_by, format('%s is taken by %s', function, taken_by));
    EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', function);
    outcomes := outcomes || as_caller('EXECUTE cached') || as_caller(query);
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', function);
    RETURN NEXT is(outcomes || as_caller('EXECUTE cached'), '{allowed, denied, denied, allowed}', 'and can be revoked');
    DEALLOCATE cached;
END $$;

SELECT follows_rights(function::regprocedure, query, taken_by) FROM (VALUES
    ('regexp_replace(text, text, text)', $$SELECT regexp_replace(s, '\d+', 'N') FROM lines$$, 'gpustr_regexp_replace'),
    ('regexp_split_to_table(text, text)', $$SELECT regexp_split_to_table(s, ',') FROM lines$$, 'gpu_split'),
    ('substring(text, text)', $$SELECT substring(s FROM 'id=(\d)'), count(*) FROM lines GROUP BY 1$$, 'GpuStrGroupScan'),
    ('split_part(text, text, integer)', $$SELECT max(split_part(s, ',', 2)) FROM lines$$, 'gpustr_split_part'),
    ('textregexeq(text, text)', $$SELECT count(*) FROM lines WHERE s ~ 'id=\d1'$$, 'GpuStr'),
    ('texticregexeq(text, text)', $$SELECT * FROM lines JOIN rules ON s ~* regex$$, 'GpuStr')
) cases (function, query, taken_by);

SELECT finish();
ROLLBACK;
