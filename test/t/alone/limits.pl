# Every phase can be cancelled within 200 ms, and hostile patterns end quickly in little memory.
use strict;
use warnings;
use Gpustr;
use List::Util qw(max min);
use Test::More;

my $node = new_node('main', 'max_parallel_workers_per_gather = 0', 'gpustr.force = on');
create_logs($node, 300000, 1000);
$node->safe_psql('postgres', q{
    CREATE UNLOGGED TABLE long (s text);
    ALTER TABLE long ALTER s SET STORAGE EXTERNAL;
    INSERT INTO long VALUES (repeat('ab ', 4000000));
    CREATE TABLE rules AS SELECT n, format('[ab].{0,200}[%s-9]\W$', n % 10) AS slow, md5(n::text) AS needle
    FROM generate_series(1, 150000) n});

my $slow = 'ARRAY(SELECT slow FROM rules LIMIT 40)';
my $endless = "SELECT count(*) FROM (SELECT generate_series(1, 1e12::bigint)::text) t (s) WHERE s ~ '1.0'";
my %phases = (
    'compiling one regex' => "SELECT gpu_regex('', 'a.{20}b' || n) FROM generate_series(1, 9999) n",
    'compiling regexes' => "SELECT gpu_regex_any('', ARRAY(SELECT slow FROM rules LIMIT 20000))",
    'compiling needles' => "SELECT gpu_contains_any('', ARRAY(SELECT needle || i FROM rules)) FROM generate_series(1, 99) i",
    'streaming on the CPU' => "SET gpustr.engine = cpu; $endless",
    'streaming on the GPU' => "SET gpustr.engine = gpu; $endless",
    'verifying a long row' => "SELECT gpu_regex_first(s || '9 x', ARRAY(SELECT '(?:a|b )[ab ]{0,200}[ab]{3}' FROM rules LIMIT 400)) FROM long",
    'searching an index' => "SET gpustr.engine = cpu; SELECT count(*) FROM logs WHERE gpu_regex_any(s, $slow)",
    'loading an index' => "SELECT gpustr_prewarm('logs_s') FROM generate_series(1, 999)",
    'building an index' => 'CREATE INDEX ON logs USING gpustr (repeat(s, 50))',
    'checking an index' => "SELECT gpustr_check('logs_s') FROM generate_series(1, 999)",
    'a join' => 'SELECT count(*) FROM (SELECT FROM logs JOIN rules ON s LIKE \'%\' || left(needle, 1) || \'%\' AND n < 9999 OFFSET 0) j',
    'splitting' => "SELECT cardinality(gpu_split(s || i, '[ab]')) FROM long, generate_series(1, 999) i",
    'translating' => "SELECT gpustr_try_translate(repeat('(?>a{1,200}b?a)', 4000) || i, 'pcre') FROM generate_series(1, 999) i",
    'waiting for a stopped server' => "SET gpustr.engine = gpu; $endless");

# The milliseconds from the timeout to the error.  A busy machine adds to them, so the best counts.
sub delay_of
{
    my ($sql, $timeout) = @_;
    my @delays;

    until (@delays == 3 || (@delays && min(@delays) <= 200))
    {
        my (undef, $output, $errors) = $node->psql('postgres', "SET statement_timeout = $timeout;\n\\timing\n$sql");

        return 1e9 if $errors !~ /statement timeout/ && diag "it was not cancelled: $errors";
        push @delays, ($output =~ /Time: ([0-9.]+)/g)[-1] - $timeout;
    }
    return min(@delays);
}

my $pid = server_pid($node);
my $longest = 0;
for my $phase (sort keys %phases)
{
    kill 'STOP', $pid if $phase =~ /stopped/;

    my $delay = max map { delay_of($phases{$phase}, $_) } 60, 170, 330;

    kill 'CONT', $pid;
    $longest = max $longest, $delay;
    cmp_ok($delay, '<=', 200, "$phase is cancelled in time");
}
note sprintf 'the longest delay was %.0f ms', $longest;

# 600 MB of data is what the backend may have, and stock PostgreSQL's outcome what it must give.
my %hostile = (
    'deep nesting' => "~ (repeat('(', 20000) || 'a' || repeat(')', 20000))",
    'nested repeats' => "~ '(((a{99}){99}){99}){99}'",
    'huge repeats' => "~ '(a.{255}){8}b'",
    'an exploding automaton' => "~ '(a|b)*a(a|b){60}\\y.{99}c'",
    'many alternatives' => "~ (SELECT string_agg(left(needle, 9), '|') FROM rules WHERE n < 3000)",
    'a regex of a megabyte' => "~ repeat('abcd', 262144)",
    'a LIKE of a megabyte' => "LIKE repeat('%a_', 349525)",
    'a LIKE with many gaps' => "ILIKE repeat('%a____________b', 4000)",
    'a set of exploding automata' => "~ ANY (ARRAY(SELECT 'a.{' || 20 + n || '}b' FROM rules WHERE n <= 32))");
for my $name (sort keys %hostile)
{
    my ($ours, $stock) = map {
        join '|', ($node->psql('postgres', qq{
            COPY (SELECT WHERE false) TO PROGRAM 'prlimit --data=600000000 --pid=\$PPID';
            SET statement_timeout = '10s'; SET gpustr.enabled = $_;
            SELECT count(*) FROM (SELECT s FROM logs LIMIT 20) l WHERE s $hostile{$name}}))[ 1, 2 ];
    } 'on', 'off';

    is($ours, $stock =~ s/.*timeout/no timeout/sr, "$name: " . substr $stock, 0, 90);
}
done_testing();
