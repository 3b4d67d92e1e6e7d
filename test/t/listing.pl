# A session that remembers an index's headers reads few pages, and still sees every change: on the
# primary and on a standby.
use strict;
use warnings;
use Gpustr;
use Test::More;
use Wire;

my $node = new_node('primary', 'max_parallel_workers_per_gather = 0', 'gpustr.engine = gpu', 'gpustr.force = on');
create_wide_logs($node, 20000, 2);
$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;

my @sessions = map { Wire->new($_) } $node, $standby;
my $segments = $node->safe_psql('postgres', "SELECT segments FROM gpustr_residency('logs_s')");

for my $query ("SELECT count(*) FROM logs WHERE s LIKE '%a_b%'", "SELECT k, max(id) FROM logs WHERE s LIKE '%a_b%' GROUP BY k")
{
    my $pages = "SELECT pg_stat_get_xact_blocks_fetched('logs_s'::regclass)";

    $sessions[0]->must($query);
    my $before = $sessions[0]->must("BEGIN; $pages");
    $sessions[0]->must($query);
    my $after = $sessions[0]->must("$pages; COMMIT");
    cmp_ok($after - $before, '<', $segments / 10, "few pages are read again by $query");
}

my $insert = 'INSERT INTO logs (s) SELECT line(n) FROM generate_series(1, %d) n';
my @changes = (
    'no change' => 'SELECT',
    'a new tail' => sprintf($insert, 5),
    'a longer tail' => sprintf($insert, 5),
    'new slots' => sprintf($insert, 2000),
    'freezing' => 'VACUUM logs',
    'tombstones' => 'DELETE FROM logs WHERE id % 50 = 0; VACUUM logs',
    'more in the same pages' => 'DELETE FROM logs WHERE id % 50 = 1; VACUUM logs',
    'a changed page amid visible ones' => 'DELETE FROM logs WHERE id BETWEEN 9000 AND 9100',
    'emptied slots' => 'DELETE FROM logs WHERE id < 5000; VACUUM logs',
    'their reuse' => sprintf($insert, 2000),
    'REINDEX' => 'REINDEX INDEX logs_s',
    'TRUNCATE' => 'TRUNCATE logs; ' . sprintf($insert, 2000));

while (my ($name, $change) = splice @changes, 0, 2)
{
    $node->safe_psql('postgres', $change);
    $node->wait_for_catchup($standby);
    is(join(' ', map { $_->must('SELECT compare()') } @sessions), 't t', "both agree after $name");
}

# The copy of the file has the original's edition, and then gets other segments.
$standby->stop;
$sessions[0]->must('SET allow_in_place_tablespaces = on');
$sessions[0]->must("CREATE TABLESPACE other LOCATION ''");
$sessions[0]->must('BEGIN; ALTER INDEX logs_s SET TABLESPACE other; ' . sprintf($insert, 700) . '; SELECT compare(); ROLLBACK');
$node->safe_psql('postgres', sprintf($insert, 1500));
is($sessions[0]->must('SELECT compare()'), 't', 'the headers of a copy that was rolled back are forgotten');
done_testing();
