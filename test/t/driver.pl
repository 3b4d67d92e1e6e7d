# gpustr_devices tells a missing NVIDIA driver from an old one, and queries work with either.
use strict;
use warnings;
use Cwd 'abs_path';
use File::Basename;
use File::Copy;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

# The loader stops at the first libcuda.so.1 that it meets, so an empty one hides a real driver.
my $folder = abs_path(PostgreSQL::Test::Utils::tempdir());
append_to_file("$folder/libcuda.so.1", '');
$ENV{LD_LIBRARY_PATH} = join ':', $folder, $ENV{LD_LIBRARY_PATH} // ();

my $node = new_node('main', 'gpustr.emulate_gpu = off');
my $devices = 'SELECT state, reason FROM gpustr_devices';
my $count = "SET gpustr.force = on; SELECT count(*) FROM generate_series(0, 999999) n WHERE n::text ~ '1.0'";
my $without_driver = $node->safe_psql('postgres', $devices);

plan skip_all => 'gpustr was built without CUDA' if $without_driver =~ /built without CUDA/;
like($without_driver, qr/^unavailable\|no NVIDIA driver was found/, 'a missing driver is reported');
is($node->safe_psql('postgres', $count), 39600, 'and the CPU answers');

$node->stop;
copy(dirname($0) . '/../../old_driver.so', "$folder/libcuda.so.1") or die $!;
$node->start;
like($node->safe_psql('postgres', $devices),
     qr/^unavailable\|the NVIDIA driver is too old: it supports CUDA 11\.4, and .* needs CUDA 1[2-9]$/,
     'an old one is reported with both versions');
is($node->safe_psql('postgres', $count), 39600, 'and the CPU answers');
done_testing();
