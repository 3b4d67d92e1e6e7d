# SQLsmith's statements, with gpustr forced, must cause no crash and no internal error.  scripts/test
# looks in the log for what assertions and sanitizers report.  TEST_SEED picks other statements.
use strict;
use warnings;
use File::Basename;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my $seed = $ENV{TEST_SEED} || 1;
my $node = new_node('main', 'gpustr.force = on', "log_line_prefix = '%p %e '", 'log_min_messages = warning',
    'max_parallel_workers_per_gather = 0', 'temp_file_limit = 256MB');

# SQLsmith would mostly call the helpers and pgTAP, so they go once the views are made.
$node->safe_psql('postgres', sprintf q{
    CREATE EXTENSION postgres_fdw;
    CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%d', dbname 'postgres');
    CREATE USER MAPPING FOR PUBLIC SERVER loopback OPTIONS (password_required 'false');
    \cd %s
    \i helpers.sql
    SELECT setseed(1.0 / %d);
    \i random/queries.sql
    \i random/statements.sql
    \i random/views.sql
    DROP EXTENSION pgtap CASCADE;
    DROP FUNCTION one_of, some_of, letters, regex, outcome, stock_outcome, plan_of, agrees, fill, create_target,
        create_view, for_each_row, condition, chain, joined_source, moves, random_trial, with_cursor, random_volatile CASCADE;
    VACUUM ANALYZE},
    $node->host, $node->port, dirname($0) . '/../..', $seed);

# Some of PostgreSQL's own functions raise an internal error for the arguments that SQLsmith makes up.
sub is_stock_error
{
    my ($message, $statement) = $_[0] =~ /ERROR:  ([^\n]*).*STATEMENT:  (.*)/s or return 0;
    my (undef, undef, $errors) = $node->psql('postgres',
        "SET gpustr.enabled = off; SET statement_timeout = '10s'; SET ROLE smith; BEGIN; $statement;");

    return $message !~ /gpustr/i && index($errors, $message) >= 0;
}

for my $engine (qw(cpu gpu))
{
    my $log_size = -s $node->logfile;
    my $rows = "SELECT rows FROM gpustr_stats WHERE engine = '$engine'";
    my $rows_before = $node->safe_psql('postgres', $rows);
    my $target = $node->connstr('postgres') . " user=smith options='-c gpustr.engine=$engine'";

    run_log([ 'timeout', scaled(90), 'sqlsmith', "--target=$target", '--exclude-catalog', '--verbose', '--seed=' . $seed++ ]);
    is($? >> 8, 124, "SQLsmith ran on the $engine until its time was up");

    my $log = slurp_file($node->logfile, $log_size);
    my @internal = grep { !is_stock_error($_) } $log =~ /^(\d+ XX\w+ .*(?:\n(?:\t|.*STATEMENT:).*)*)/mg;

    is(scalar @internal, 0, 'with no internal error') or diag $internal[0];
    unlike($log, qr/terminating any other active server processes/, 'and no crash') or last;
    cmp_ok($node->safe_psql('postgres', $rows), '>', $rows_before, 'and the engine ran');
}
done_testing();
