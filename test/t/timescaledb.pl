# On a hypertable, gpustr gives TimescaleDB's own answers and uses each chunk's index, whichever of
# the two libraries is loaded first.
use strict;
use warnings;
use File::Basename;
use Gpustr;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;
use Wire;

plan skip_all => 'TimescaleDB is not installed' unless has_extension('timescaledb');

my $tests = dirname($0) . '/..';
my $node = new_node('main', 'shared_preload_libraries = timescaledb', 'timescaledb.max_background_workers = 0',
    "session_preload_libraries = ''", 'autovacuum = off', 'restart_after_crash = on', 'timezone = UTC',
    'max_parallel_workers_per_gather = 0', 'min_parallel_table_scan_size = 0', 'parallel_setup_cost = 0',
    'parallel_tuple_cost = 0');

$node->safe_psql('postgres', 'CREATE EXTENSION timescaledb');
$node->safe_psql('postgres', sprintf q{
    SET test.fault = none;
    SELECT current_date AS today \gset
    \cd %s
    \i helpers.sql
    SELECT setseed(1.0 / %d);
    \i random/queries.sql
    \i random/hypertable.sql
    CREATE TABLE trials AS SELECT number, hyper_statement() AS statement FROM generate_series(1, %d) number},
    $tests, $ENV{TEST_SEED} || 1, scaled(250));

# TimescaleDB loads its library at a session's first statement, and the later library's hooks run first.
sub connect_loading
{
    my $first = shift;

    $node->poll_query_until('postgres', 'SELECT true') or die 'the server is down';
    $node->safe_psql('postgres', 'ALTER ROLE CURRENT_USER ' .
        ($first eq 'gpustr' ? 'SET session_preload_libraries = gpustr' : 'RESET session_preload_libraries'));

    my $session = Wire->new($node);

    $session->must('SELECT count(*) FROM hyper');
    $session->must("LOAD 'gpustr'");
    return $session;
}

# The rows or the error, and what a write leaves in the table.
sub outcome
{
    my ($session, $settings, $statement) = @_;

    $session->must('BEGIN');
    $session->must("SET LOCAL $_") for @$settings;

    my $answer = $session->run($statement);
    my $result = $answer->{error} || join ' ', sort @{ $answer->{rows} };

    $result .= $session->must('SELECT count(*), sum(id), sum(hashtext(c)) FROM hyper')
      if $statement !~ /^SELECT/ && !$answer->{error};
    $session->must('ROLLBACK');
    return $result;
}

my @statements = map { s/\$1/'%ab%'::text/gr =~ s/\$2/'a'::text/gr }
  @{ JSON::PP->new->decode($node->safe_psql('postgres', 'SELECT json_agg(statement ORDER BY number) FROM trials')) };
my @settings = (
    [ 'gpustr.force = on', 'gpustr.engine = cpu' ],
    [ 'gpustr.force = on', 'gpustr.engine = gpu', 'max_parallel_workers_per_gather = 2' ],
    [ 'gpustr.force = on', 'gpustr.engine = gpu', 'timescaledb.enable_chunk_append = off' ],
    [ 'gpustr.force = off' ]);
my $recent = "ts > now() - interval '4 days' AND s ~ 'a+b'";

# A statement, and what its plan must show once it has run.
my @plans = (
    [ "SELECT time_bucket('1 h', ts), count(*) FROM hyper WHERE $recent GROUP BY 1",
      qr/GpuStrGroupScan.*rows=1\d\d .*Streamed Tables: 0/s ],
    [ "SELECT time_bucket('1 day', ts, 'Europe/Oslo'), count(*) FROM hyper WHERE $recent GROUP BY 1", qr/GpuStrGroupScan.*rows=\d /s ],
    [ "SELECT id FROM hyper WHERE $recent ORDER BY ts DESC LIMIT 5", qr/GpuStrTopScan.*Streamed Tables: 0/s ],
    [ "SELECT id FROM hyper WHERE $recent", qr/ChunkAppend.*GpuStr(Index|Filter)Scan/s ],
    [ "SELECT count(*) FROM hyper WHERE ts BETWEEN day(3) AND (SELECT day(4) FROM few LIMIT 1) AND s ~ 'a+b'",
      qr/ChunkAppend.*GpuStr.*never executed/s ],
    [ "SELECT count(*) FROM hyper WHERE ts >= day(3) AND ts < now() - interval '3 days' AND s ~ 'a+b'",
      qr/GpuStrGroupScan.*Segments Skipped: [1-9]/s ],
    [ "SELECT w, id FROM few JOIN hyper ON few.k + 1 = hyper.k + 1 WHERE s ~ 'a+b'", qr/GpuStrBatch.*ColumnarScan.*GpuStrIndexScan/s ],
    [ "SELECT DISTINCT ON (k) k, ts FROM hyper WHERE ts < day(2) AND s ~ 'a' ORDER BY k, ts DESC",
      qr/^(?!.*GpuStrBatch).*because TimescaleDB may skip/s ],
    [ "SELECT id FROM hyper WHERE ts < day(2) AND s ~ 'a+b'", qr/GpuStrBatch.*Engine: gpu.*ColumnarScan/si ],
    [ "SELECT id FROM hyper WHERE ts < day(3) AND ts < now() - interval '8 days' AND ts::date > '2000-01-01' AND s ~ 'a+b'",
      qr/excluded during startup: [1-9].*GpuStrBatch.*ColumnarScan/s ]);

for my $first (qw(gpustr timescaledb))
{
    my $session = connect_loading($first);
    my $gpu_rows = gpu_rows($node);
    my $differences = 0;

    for my $number (0 .. $#statements)
    {
        my $statement = $statements[$number];
        my $expected = outcome($session, ['gpustr.enabled = off'], $statement);

        for my $settings (@settings[ $number % 2, 2 + $number % 2 ])
        {
            my $got = eval { outcome($session, $settings, $statement) } // "a lost connection: $@";

            next if $got eq $expected;
            $session = connect_loading($first);
            diag sprintf "with %s: %s\n got %.200s\n not %.200s", join(', ', @$settings), $statement, $got, $expected
              if $differences++ < 5;
        }
    }
    is($differences, 0, "with $first loaded first, random statements do what they do without gpustr");
    cmp_ok(gpu_rows($node), '>', $gpu_rows, 'and the GPU took part');

    $session->must($_) for 'SET gpustr.force = on', 'SET gpustr.engine = gpu';
    like($session->must("EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) $_->[0]") =~ s/(rows=\d+)\.00/$1/gr, $_->[1], $_->[0]) for @plans;
}

is($node->safe_psql('postgres', "SELECT gpustr_check('hyper_panels') >= count(*) FROM hyper WHERE ts >= day(3)"), 't',
    'gpustr_check reaches the chunks');
cmp_ok(on_engine($node, 'gpu', "SELECT gpustr_prewarm('hyper_panels')"), '>', 0, 'as does gpustr_prewarm');

# Times around every change of clocks in some years, among them midnights that come twice or never.
my $session = connect_loading('gpustr');
$session->must($_) for q{CREATE TABLE times AS SELECT t AS ts, t AT TIME ZONE 'UTC' AS local
        FROM generate_series(timestamptz '1999-10-01', '2001-12-01', '37 min') t UNION ALL
        VALUES (timestamptz 'infinity', timestamp '-infinity'), (NULL, NULL), ('0001-01-01', '9999-01-01')},
  'CREATE INDEX ON times USING gpustr (ts, local)', 'VACUUM ANALYZE times';
for my $bucket ("'1 week', ts", "'5 h 1 us', local", "'3 months', ts", "'1 month', local, timestamp '2000-02-15'", "'0 s', ts",
    "'1 month 1 day', ts", "'-1 h', ts", "'1 day -1 h', ts", "'2 h', ts, timestamptz '2000-06-01 00:07'", "'1 day', ts, NULL::timestamptz",
    map { ("'1 day', ts, '$_'", "'1 month', ts, '$_'", "'45 min', ts, '$_'") } qw(America/Havana America/Sao_Paulo Australia/Lord_Howe CET))
{
    my $query = "SELECT time_bucket($bucket), count(*) FROM times GROUP BY 1";

    ok(outcome($session, [ 'gpustr.force = on' ], $query) eq outcome($session, ['gpustr.enabled = off'], $query), $query);
}

my ($recipe) = slurp_file("$tests/../docs/timescaledb.md") =~ /```sql\n(.*?)```/s;
is($node->psql('postgres', $recipe, on_error_stop => 1), 0, 'the recipe in the manual runs');
done_testing();
