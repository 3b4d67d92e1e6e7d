SELECT x, gpu_round(x), gpu_bround(x)
FROM unnest('{0.5,1.5,2.5,-2.5,-0.3,NaN,-Infinity,1e308}'::float8[]) x;

-- The shortest digits are rounded, and a real is widened first.
SELECT gpu_round(2.675::float8, 2) AS double, gpu_round(2.675::real, 2) AS real,
       gpu_round(5e22::float8, -23) AS wide, gpu_round(1.5::float8, 2147483647) AS fine,
       gpu_round(1.5::float8, -2147483648) AS coarse;

SELECT x, scale, gpu_round(x, scale), gpu_bround(x, scale)
FROM (VALUES (2.50, 0), (-3.5, 0), (1.2450, 2), (1.2451, 2), (1.5, 3), (250, -2), (5, -200000),
             ('NaN', 1)) AS cases (x, scale);

-- Integers wrap, unless "ansi" asks for an error.
SELECT gpu_round_tinyint(127, -1) AS tinyint, gpu_round(2147483647, -1) AS integer,
       gpu_round(6000000000000000000, -19) AS bigint, gpu_bround(25::smallint, -1) AS smallint;
SELECT gpu_round(2147483647, -1, ansi => true);
SELECT gpu_round_tinyint(127, -1, true);
SELECT gpu_round_tinyint(128);
