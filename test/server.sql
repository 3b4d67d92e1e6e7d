-- The GPU server's life and faults, on a card or on the emulator.
SELECT no_plan();
CREATE TEMPORARY TABLE lines AS SELECT id, md5(id::text) AS s FROM generate_series(1, 400000) id;
SELECT count(*) AS expected FROM lines WHERE substring(s, 'a.b') IS NOT NULL \gset

CREATE FUNCTION pg_temp.running_server(other_than integer = 0) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    pid integer;
BEGIN
    FOR attempt IN 1..3000 LOOP
        SELECT server_pid INTO pid FROM gpustr_devices WHERE state = 'running';
        IF pid <> other_than THEN
            RETURN pid;
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RAISE 'the GPU server did not start';
END $$;

CREATE FUNCTION pg_temp.signal(name text, pid integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L', format('kill -%s %s', name, pid));
    RETURN true;
END $$;

-- Counts the matches, and signals the server from among them, while a batch is with it.
CREATE FUNCTION pg_temp.count_despite(name text, pid integer) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM lines
    WHERE s ~ 'a.b' AND CASE WHEN id BETWEEN 70000 AND 70100 AND name <> current_setting('test.sent')
                             THEN pg_temp.signal(set_config('test.sent', name, true), pid)
                             ELSE true END
$$;

CREATE FUNCTION pg_temp.failures() RETURNS bigint LANGUAGE sql
    RETURN (SELECT failures FROM gpustr_stats WHERE engine = 'gpu');

ALTER SYSTEM SET gpustr.server_timeout = '500ms';
SELECT pg_reload_conf() AS ignored, pg_postmaster_start_time() AS started,
       pg_temp.running_server() AS pid, pg_temp.failures() \gset
SET test.sent = '';
SET gpustr.engine = auto;
ANALYZE lines;

SELECT is((pg_stat_file('pg_stat_tmp/gpustr.sock')).isdir, false, 'the socket is in the data directory');
SELECT is(pg_temp.count_despite('KILL', :pid), :expected::bigint, 'the server is killed mid-query');
SELECT cmp_ok(pg_temp.failures(), '>', :failures::bigint, 'which counts as a failure');
SELECT pg_temp.running_server(:pid) AS pid, pg_temp.failures() \gset

SELECT is(pg_temp.count_despite('STOP', :pid), :expected::bigint, 'the server hangs mid-query');
SELECT cmp_ok(pg_temp.failures(), '>', :failures::bigint, 'which counts as a failure');
SELECT pg_temp.running_server(:pid) AS pid \gset

SET gpustr.engine = gpu;
SELECT throws_ok(format('SELECT pg_temp.count_despite(''KILL'', %s)', :pid), '55000', NULL,
                 'engine = gpu raises an error instead of falling back');
SELECT pg_temp.running_server(:pid) AS pid \gset

ALTER SYSTEM SET gpustr.gpu_memory = '1MB';
SELECT pg_reload_conf() AS ignored, pg_sleep(0.2) \gset
SELECT throws_ok($$SELECT count(*) FROM lines WHERE s ~ 'a.b'$$, '55000',
                 'could not use the GPU: gpustr.gpu_memory is used up', 'the memory limit holds');
SET gpustr.engine = auto;
SELECT is(count(*), :expected::bigint, 'and auto carries on without') FROM lines WHERE s ~ 'a.b';
ALTER SYSTEM RESET gpustr.gpu_memory;
ALTER SYSTEM RESET gpustr.server_timeout;
SELECT pg_reload_conf() AS ignored, pg_sleep(0.2) \gset

SET gpustr.engine = gpu;
CREATE FUNCTION pg_temp.is_cancelled() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM count(*) FROM (SELECT generate_series(1, 1e12::bigint)::text) t (s) WHERE s ~ '1.0';
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END $$;
SET statement_timeout = '300ms';
SELECT pg_temp.is_cancelled() \gset
RESET statement_timeout;
SELECT ok(:'is_cancelled', 'a query is cancelled');
SELECT agrees($$SELECT count(*) FROM lines WHERE s ~ 'b.c'$$, 'and its late result reaches no one');
SELECT is(pg_postmaster_start_time(), :'started', 'PostgreSQL never restarted');
SELECT finish();
