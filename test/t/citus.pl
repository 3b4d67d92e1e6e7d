# Follows the Citus part of docs/sharding.md on a coordinator and two workers.
use strict;
use warnings;
use File::Basename;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'Citus is not installed' unless has_extension('citus');

my ($coordinator, @workers) = map {
    new_node($_, 'shared_preload_libraries = citus', 'citus.enable_statistics_collection = off', 'timezone = UTC')
} qw(coordinator worker0 worker1);
my ($recipe, $on_shards) = slurp_file(dirname($0) . '/../../docs/sharding.md') =~ /```sql\n(.*?)```/sg;

$_->safe_psql('postgres', 'DROP EXTENSION gpustr; CREATE EXTENSION citus') for $coordinator, @workers;
$coordinator->safe_psql('postgres', sprintf "SELECT citus_set_coordinator_host('%s', %d)", $coordinator->host, $coordinator->port);
$coordinator->safe_psql('postgres', sprintf "SELECT citus_add_node('%s', %d)", $_->host, $_->port) for @workers;
$coordinator->safe_psql('postgres', $recipe . q{
    CREATE TABLE whole AS
    SELECT n::bigint AS id, timestamptz '2026-01-01' + n * interval '7 s' AS ts, 'service ' || n % 5 AS service,
           md5(n::text) || CASE WHEN n % 7 = 0 THEN ' timeout' ELSE '' END AS line
    FROM generate_series(1, 40000) n;
    INSERT INTO events TABLE whole;
    INSERT INTO rules SELECT 'rule ' || n, to_hex(n) || '[a-c]{2}.*out$' FROM generate_series(1, 40) n;
    VACUUM ANALYZE events, rules, whole;
    ALTER ROLE CURRENT_USER SET gpustr.force = on;
    ALTER ROLE CURRENT_USER SET gpustr.engine = gpu});

for (
    [ "SELECT count(*) FROM events WHERE line LIKE '%timeout%'", 'GpuStrIndexScan' ],
    [ "SELECT date_trunc('hour', ts), service, count(*) FROM events WHERE line ~ 'a.*out' AND ts > '2026-01-02' GROUP BY 1, 2 ORDER BY 1, 2",
      'GpuStrGroupScan' ],
    [ "SELECT ts, line FROM events WHERE line ILIKE '%TIMEOUT%' ORDER BY ts DESC LIMIT 20", 'GpuStrTopScan' ],
    [ 'SELECT name, count(*) FROM events JOIN rules ON line ~ regex GROUP BY name ORDER BY name', 'GpuStrJoin.*GpuStrIndexScan' ],
    [ "SELECT sum(id) FROM events WHERE gpu_contains(line || service, 'tservice 1')", 'GpuStr' ])
{
    my ($query, $nodes) = @$_;
    my @before = map { gpu_rows($_) } @workers;

    is($coordinator->safe_psql('postgres', $query),
        $coordinator->safe_psql('postgres', 'SET gpustr.enabled = off; ' . $query =~ s/\bevents\b/whole/r), $query);
    cmp_ok(gpu_rows($workers[$_]), '>', $before[$_], "the GPU of worker $_ took part") for 0, 1;
    like($coordinator->safe_psql('postgres', "EXPLAIN $query"), qr/Citus Adaptive.*Task.*$nodes/s, "a shard runs $nodes");
}

for my $function (qw(gpustr_prewarm gpustr_check))
{
    my (undef, undef, $messages) = $coordinator->psql('postgres', "SELECT $function('events_panels')");
    my $query = $on_shards =~ s/gpustr_prewarm/$function/r =~ s/SELECT \*/SELECT count(*), bool_and(success), sum(result::bigint)/r;

    like($messages, qr/WARNING: .* is distributed.*HINT: .*$function/s, "$function says that it misses the shards");
    like($coordinator->safe_psql('postgres', $query), $function =~ /check/ ? qr/^4\|t\|40000$/ : qr/^4\|t\|[1-9]\d+$/,
        'and the recipe reaches them');
}
done_testing();
