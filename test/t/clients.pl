# Runs the recipes of docs/clients.md as the page has them.  With default settings and no preloading,
# each query must use the index, and return what stock PostgreSQL does.
use strict;
use warnings;
use File::Basename;
use File::Copy;
use File::Path 'make_path';
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my $root = dirname($0) . '/../..';
my $page = slurp_file("$root/docs/clients.md");
my $project = PostgreSQL::Test::Utils::tempdir();
my $node = new_node('main', 'session_preload_libraries = auto_explain');

# A Python block starts with the name of its file.
my %files = $page =~ /^```python\n# (\S+)\n(.*?)^```/msg;
make_path("$project/logs/migrations");
append_to_file("$project/$_", $files{$_} // '') for keys %files, 'logs/__init__.py', 'logs/migrations/__init__.py';
copy("$root/test/clients/0001_initial.py", "$project/logs/migrations") or die $!;
$ENV{PYTHONPATH} = join ':', $project, $ENV{PYTHONPATH} // ();
@ENV{ 'PGHOST', 'PGPORT' } = ($node->host, $node->port);

sub output_of
{
    my @command = @_;
    my $output;

    IPC::Run::run(\@command, '>', \$output) or die "@command failed";
    return $output;
}

sub fill
{
    my ($table) = @_;

    $node->safe_psql($ENV{PGDATABASE}, qq{
        INSERT INTO $table (ts, host, message)
        SELECT timestamptz '2026-01-01 00:00+00' + n * interval '1 second', 'web-' || n % 7,
               md5(n::text) || CASE n % 40 WHEN 0 THEN ' timeout' WHEN 1 THEN ' Timeout' WHEN 2 THEN ' REFUSED' ELSE ' ok' END
        FROM generate_series(1, 30000) n;
        VACUUM ANALYZE $table});
    return;
}

# The command sends this many queries on the table.  auto_explain logs their plans.
sub compare
{
    my ($title, $table, $index, $queries, @command) = @_;
    my $stock = do { local $ENV{PGOPTIONS} = '-c gpustr.enabled=off -c enable_bitmapscan=off'; output_of(@command) };
    my $log_start = -s $node->logfile;
    my $ours = do { local $ENV{PGOPTIONS} = '-c auto_explain.log_min_duration=0'; output_of(@command) };
    my @plans = grep { /FROM "?$table\b/ } slurp_file($node->logfile, $log_start) =~ /plan:\n((?:\t.*\n)+)/g;

    unlike($stock, qr/\A\z|^(0|\[\])( |$)/m, "$title: every query finds rows");
    is($ours, $stock, "$title: the same as stock PostgreSQL's");
    is(scalar(grep { /GpuStr.*Index Name: $index$/ms } @plans), $queries, "$title: by the index") or diag @plans;
    return;
}

for (['django', 'logs_entry', 'entry_search', 12], ['sqlalchemy', 'entries', 'entries_search', 24])
{
    my ($client, $table, $index, $queries) = @$_;
    my @program = ('python3', "$root/test/clients/with_$client.py");

    # Django 4.2 and SQLAlchemy 2.0 are the first to work with psycopg 3.
    my $driver = $client eq 'django' ? 'django.db.backends.postgresql.psycopg_any' : 'sqlalchemy.dialects.postgresql.psycopg';

  SKIP:
    {
        skip "python3 lacks psycopg or a recent $client", 3 unless run_log([ 'python3', '-c', "import psycopg, $driver" ]);
        local $ENV{PGDATABASE} = $client;
        $node->safe_psql('postgres', "CREATE DATABASE $client");
        output_of(@program, 'create');
        fill($table);
        compare($client, $table, $index, $queries, @program, 'query');
    }
}

# Grafana's macros, replaced as its PostgreSQL data source does for an interval of five minutes.
my @panels = $page =~ /^```pgsql\n(.*?)^```/msg;
for (@panels)
{
    s/\$__timeFilter\((\w+)\)/$1 BETWEEN '2026-01-01T01:00:00.25Z' AND '2026-01-01T07:00:00.25Z'/g;
    s/\$__timeGroupAlias\((\w+), \$__interval\)/floor(extract(epoch from $1)\/300)*300 AS "time"/g;
    s/\$\{search:sqlstring\}/'time ?out|refused'/g;
}
$ENV{PGDATABASE} = 'postgres';
$node->safe_psql('postgres', 'CREATE TABLE entries (ts timestamptz, host text, message text);
                              CREATE INDEX entries_search ON entries USING gpustr (message, host, ts)');
fill('entries');
compare('grafana', 'entries', 'entries_search', 2, 'psql', '-XAt', '-v', 'ON_ERROR_STOP=1', map { ('-c', $_) } @panels);
done_testing();
