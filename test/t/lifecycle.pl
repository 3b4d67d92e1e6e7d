# Installing, dumping, updating and dropping the extension, and what released versions hold us to.
use strict;
use warnings;
use Digest::SHA 'sha256_hex';
use File::Basename;
use Gpustr;
use IO::Compress::Gzip 'gzip';
use IO::Uncompress::Gunzip 'gunzip';
use PostgreSQL::Test::Utils;
use Test::More;

my $root = dirname($0) . '/../..';
my $node = new_node('main', 'gpustr.force = on');

sub in_new_database
{
    my ($name, $sql) = @_;

    $node->safe_psql('postgres', "CREATE DATABASE $name");
    return $node->safe_psql($name, $sql);
}

my $count = "SELECT count(*) FROM logs WHERE s LIKE '%a_b%'";
my $expected = in_new_database('elsewhere', q{
    CREATE SCHEMA "odd ' name";
    CREATE EXTENSION gpustr SCHEMA "odd ' name";
    CREATE TABLE logs AS SELECT md5(n::text) AS s FROM generate_series(1, 5000) n;
    CREATE INDEX ON logs USING gpustr (s) WITH (segment_pages = 4);
    CREATE VIEW found AS SELECT count(*) FROM logs WHERE s OPERATOR("odd ' name".@~) 'a.b';
    SET gpustr.enabled = off;} . $count);
my $works = qr/GpuStrIndexScan.*\n$expected\n$expected$/s;
like($node->safe_psql('elsewhere', "EXPLAIN $count; $count; TABLE found"), $works, 'in a schema off the search path');
like($node->safe_psql('elsewhere', "ALTER EXTENSION gpustr SET SCHEMA public; EXPLAIN $count; $count; TABLE found"),
     $works, 'moved to another');

in_new_database('restored', '');
system_or_bail('pg_dump', '--format=custom', '--file=elsewhere.dump', $node->connstr('elsewhere'));
system_or_bail('pg_restore', '--exit-on-error', '--dbname=' . $node->connstr('restored'), 'elsewhere.dump');
like($node->safe_psql('restored', "EXPLAIN $count; $count; TABLE found"), $works, 'dumped and restored');

# Copies of a database have the same segment ids, and these two even have the same files' names.
for my $row ('a-b', 'c-d')
{
    $node->safe_psql('postgres', 'CREATE DATABASE twin TEMPLATE restored OID 50000');
    is($node->safe_psql('twin', "SET gpustr.engine = gpu; INSERT INTO logs VALUES ('$row'); $count"),
       $expected + ($row eq 'a-b'), "a copy of a database goes its own way with $row");
    $node->safe_psql('postgres', 'DROP DATABASE twin');
}

like($node->safe_psql('restored', "PREPARE p AS SELECT count(regexp_count(s, 'a')) FROM logs WHERE s ~ 'a.b'; EXECUTE p;
                                   DROP EXTENSION gpustr CASCADE; EXECUTE p; EXPLAIN $count"),
     qr/^$expected\n$expected\n(?!.*GpuStr)/s, 'dropped, with a prepared statement that used it');

my $members = q{
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
           CASE classid WHEN 'pg_proc'::regclass THEN pg_get_functiondef(objid)
                        WHEN 'pg_class'::regclass THEN pg_get_viewdef(objid) END
    FROM pg_depend JOIN pg_extension e ON e.oid = refobjid WHERE deptype = 'e' AND extname = 'gpustr' ORDER BY 1};
my %released = reverse split ' ', slurp_file("$root/test/released/scripts.sha256");
for my $script (sort keys %released)
{
    is(sha256_hex(slurp_file("$root/sql/$script")), $released{$script}, "$script is as it was released");

    my ($version) = $script =~ /--([0-9.]+)\.sql$/;
    my $database = 'v' . $version =~ tr/./_/r;
    like(in_new_database($database, qq{
            CREATE EXTENSION gpustr VERSION '$version';
            CREATE TABLE logs AS SELECT md5(n::text) AS s FROM generate_series(1, 5000) n;
            CREATE INDEX ON logs USING gpustr (s);
            CREATE TABLE rules AS VALUES ('a.b'), ('^z');
            EXPLAIN $count; $count;
            SELECT count(*) FROM logs JOIN rules ON s ~ column1}),
         $works, "the library works with the objects of $version, before they are updated");
    is($node->safe_psql($database, "ALTER EXTENSION gpustr UPDATE; $members"),
       $node->safe_psql('postgres', $members), "$version updates to what a new installation has");
}

sub format_of
{
    my $file = index_file($node, shift);

    $node->restart;
    return unpack 'x28 L', slurp_file($file);
}

# SAVE_INDEX=FOLDER/index-N.gz writes a sample of the present format, from the table that
# test/released/index-N.sql makes.  A sample, once released, never changes.
for my $sample ($ENV{SAVE_INDEX} // glob "$root/test/released/index-*.gz")
{
    my ($format) = $sample =~ /(\d+)\.gz$/;
    my $file = $node->data_dir . '/' . $node->safe_psql('postgres', slurp_file("$root/test/released/index-$format.sql"));
    my $queries = q{SELECT s ~ '^7|x$', count(*) FROM sample GROUP BY 1 ORDER BY 1;
                    SELECT s, count(*), max(n) FROM sample WHERE s LIKE '1_7%' GROUP BY s ORDER BY s;
                    SELECT n FROM sample WHERE s LIKE '%9é%' ORDER BY n DESC LIMIT 5};
    my $agrees = sub {
        my $stock = $node->safe_psql('postgres', "SET gpustr.enabled = off; SELECT count(*) FROM sample; $queries");

        is(on_engine($node, $_, "SELECT gpustr_check('sample_s'); $queries"), $stock, basename($sample) . " $_[0], on the $_")
          for 'cpu', 'gpu';
    };

    $node->stop;
    run_log([ 'pg_checksums', '--disable', $node->data_dir ]);
    gzip($file => $sample, Minimal => 1) if $ENV{SAVE_INDEX};
    gunzip($sample => $file) or die "could not unpack $sample";
    ok(index(slurp_file($file), 'GSC1') >= 0, basename($sample) . ' has coded text') if $format > 1;
    $node->start;
    $agrees->('is read whole');
    $node->safe_psql('postgres', 'INSERT INTO sample SELECT * FROM sample; DELETE FROM sample WHERE n % 3 = 0; VACUUM sample;
                                  INSERT INTO sample SELECT * FROM sample LIMIT 300');
    $agrees->('is written to');
    is(format_of('sample_s'), $format, 'and keeps its format');
    $node->safe_psql('postgres', 'REINDEX INDEX sample_s');
    $agrees->('is rebuilt');
    is(format_of('sample_s'), 2, 'in the present one');
    $node->safe_psql('postgres', 'DROP TABLE sample');
}
done_testing();
