# Makes strings that a pattern is likely to match, or nearly to match.  It reads a pattern only
# roughly, and shares nothing with the translator; a real library says what matches.
package Samples;

use strict;
use warnings;
use Exporter 'import';
use Patterns;

our @EXPORT = qw(samples_of);

my @alphabet = map { chr } 9 .. 13, 32 .. 255, 0x17f, 0x212a, 0x301, 0x3a3, 0x663, 0x2028, 0x1f600, 0x10400;
my $class = qr/\[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \]/xs;
my $escape = qr/\\ (?: [xpP]\{[^}]*\} | x\w\w | [pPc]. | [0-7]{3} | . )/xs;
my %members;

# Perl knows nearly all the classes and escapes of the three dialects.
sub members_of
{
    my ($set) = @_;

    return $members{$set} //= do
    {
        local $SIG{__WARN__} = sub { };
        my @found = eval { grep { /\A$set\z/a } @alphabet };

        @found ? \@found : [ $set =~ /^\\[a-zA-Z0-9]/ ? '' : substr($set, -1) ];
    };
}

# These read $_ from its pos(), and return a function that makes a sample.
sub read_atom
{
    return sub { '' } if /\G(?: \(\?[a-zA-Z^-]*\) | [\^\$] )/gcx;
    if (/\G\((\?(?: <?[=!] | P?<\w+> | [>|] | [a-zA-Z^-]*: ))?/gcx)
    {
        my $is_lookaround = ($1 // '') =~ /[=!]/;
        my $body = read_choice();

        /\G\)/gc;
        return sub { $is_lookaround && rand() < 0.95 ? '' : $body->() };
    }
    /\G($class|$escape|.)/gcs;

    my $members = length($1) > 1 || $1 eq '.' ? members_of("$1") : ["$1"];

    return sub { one_of(@$members) };
}

sub read_item
{
    my $atom = read_atom();

    return $atom unless /\G(?: ([*+?]) | \{(\d{1,4})(,?)(\d{0,4})\} ) [?+]?/gcx;

    my ($min, $max) = $1 ? ($1 eq '+' ? 1 : 0, $1 eq '?' ? 1 : 3) : ($2, !$3 ? $2 : $4 eq '' ? $2 + 3 : $4);

    return sub {
        my $count = rand() < 0.03 ? one_of($min - 1, $max + 1) : one_of($min, $max, $min + int rand($max - $min + 1));
        my $text = '';

        $text .= $atom->() while $count-- > 0 && length($text) < 2000;
        return $text;
    };
}

sub read_choice
{
    my @branches = ([]);

    until (/\G(?=\)|\z)/)
    {
        if (/\G\|/gc) { push @branches, []; }
        else { push @{ $branches[-1] }, read_item(); }
    }
    return sub { join '', map { $_->() } @{ one_of(@branches) } };
}

sub changed
{
    my ($text) = @_;
    my $at = int rand(length($text) + 1);
    my $draw = rand;

    return $text if $draw < 0.3;
    return random_letter() . $text if $draw < 0.42;
    return $text . random_letter() if $draw < 0.54;
    return $text . one_of("\n", "\r\n", "\r") if $draw < 0.6;
    return one_of(uc $text, lc $text) if $draw < 0.68;
    substr($text, $at, one_of(0, 1, 1), one_of('', random_letter(), random_letter()));
    return changed($text);
}

sub samples_of
{
    local $_ = shift;

    # Perl finds its place in a string of bytes much sooner.
    utf8::downgrade($_, 1);

    my $count = shift;
    my $sample = read_choice();

    return map { changed($sample->()) } 1 .. $count;
}

1;
