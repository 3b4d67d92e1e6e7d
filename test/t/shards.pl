# Follows the postgres_fdw part of docs/sharding.md on three clusters.
use strict;
use warnings;
use File::Basename;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my %nodes = map { $_ => new_node($_, 'gpustr.force = on') } qw(coordinator shard0 shard1);
my $coordinator = $nodes{coordinator};
my ($on_shards, $on_coordinator, @queries) = slurp_file(dirname($0) . '/../../docs/sharding.md') =~ s/.*^## postgres_fdw//msr =~ /```sql\n(.*?)```/sg;

$_->safe_psql('postgres', "DROP EXTENSION gpustr") for values %nodes;
$nodes{$_}->safe_psql('postgres', $on_shards) for qw(shard0 shard1);
$on_coordinator =~ s/host '(shard\d)\.example\.com'/sprintf "host '%s', port '%d'", $nodes{$1}->host, $nodes{$1}->port/ge;
$on_coordinator =~ s/dbname 'logs'/dbname 'postgres'/g;
$coordinator->safe_psql('postgres', $on_coordinator . q{
    CREATE TABLE whole AS SELECT n % 2 AS shard, n AS id, md5(n::text) || CASE WHEN n % 7 = 0 THEN ' timeout' ELSE '' END AS line
    FROM generate_series(1, 20000) n;
    INSERT INTO logs TABLE whole;
    ANALYZE logs});
$nodes{$_}->safe_psql('postgres', 'VACUUM ANALYZE') for qw(shard0 shard1);

# A backend reports what it has read when it ends, if not before.
sub heap_rows_read
{
    my $shard = $nodes{shard0};

    $shard->poll_query_until('postgres', "SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")
      or die 'a connection stays open';
    return $shard->safe_psql('postgres', "SELECT seq_tup_read + pg_stat_get_tuples_fetched(relid) + idx_tup_fetch
                                          FROM pg_stat_user_tables WHERE relname = 'logs'");
}

sub searched_rows
{
    return map { $nodes{$_}->safe_psql('postgres', "SELECT sum(rows) FROM gpustr_stats") } qw(shard0 shard1);
}

is(scalar @queries, 3, 'the recipe has its examples');
for my $query (@queries)
{
    my @before = searched_rows();
    my $read = heap_rows_read();
    my $plan = $coordinator->safe_psql('postgres', "EXPLAIN (VERBOSE) $query");
    my $name = substr $query =~ s/\s+/ /gr, 0, 60;

    is(join(' ', sort split /\n/, $coordinator->safe_psql('postgres', $query)),
       join(' ', sort split /\n/, $coordinator->safe_psql('postgres', 'SET gpustr.enabled = off; ' . $query =~ s/\blogs\b/whole/r)),
       "$name has the right answer");
    is(scalar(() = $plan =~ /Async Foreign Scan/g), 2, 'the shards run at the same time') or diag $plan;
    is(scalar(() = $plan =~ /Remote SQL: .*timeout/g), 2, 'each is sent the pattern');
    is(scalar(() = $plan =~ /Remote SQL: .*count\(\*\)/g), 2, 'and returns counts') or diag $plan
      if $query =~ /count/;

    my @after = searched_rows();
    ok($after[0] > $before[0] && $after[1] > $before[1], 'gpustr did the work there');
    is(heap_rows_read() == $read, !!($query =~ /count/), 'only a query for rows reads the heap');
}
done_testing();
