# Runs the SQL examples of each page in a database of its own.  A statement that ends in
# "-- => text" must print that.  The README makes the table that the other pages use.
# The pages that need other servers or extensions have tests of their own.
use strict;
use warnings;
use File::Basename;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my $root = dirname($0) . '/../..';
my $node = new_node('main');

sub examples
{
    return join '', slurp_file(shift) =~ /^```sql\n(.*?)^```/msg;
}

for my $page ("$root/README.md", grep { !/sharding|timescaledb/ && examples($_) } glob "$root/docs/*.md")
{
    my $name = lc basename($page, '.md') =~ tr/-/_/r;
    my @expected = examples($page) =~ /; *-- => (.*)$/mg;
    my $script = examples($page) =~ s/; *-- => .*$/ \\g |sed 's,^,=> ,'/mgr;

    $node->safe_psql('postgres', "CREATE DATABASE doc_$name" . ($name eq 'readme' ? '' : ' TEMPLATE doc_readme'));

    my ($status, $output, $errors) = $node->psql("doc_$name", $script);

    is($status, 0, "the examples of $name run") or diag $errors;
    is_deeply([ $output =~ /^=> (.*)$/mg ], \@expected, 'and print what the page says');
}
done_testing();
