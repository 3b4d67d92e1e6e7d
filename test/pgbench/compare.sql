\set level random(1, 3)
\set on_gpu random(0, 1)
SELECT set_config('gpustr.engine', CASE :on_gpu WHEN 1 THEN 'gpu' ELSE 'cpu' END, false);
\if :level = 1
BEGIN;
\elif :level = 2 OR :is_standby = 1
BEGIN ISOLATION LEVEL REPEATABLE READ;
\else
BEGIN ISOLATION LEVEL SERIALIZABLE;
\endif
SELECT compare();
COMMIT;
\set checks random(1, 10)
\if :checks = 1
SELECT gpustr_check(indexrelid) FROM pg_index WHERE indexrelid::regclass::text IN ('logs_s', 'logs_old');
\endif
