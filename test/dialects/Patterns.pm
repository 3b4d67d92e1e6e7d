# Random patterns of a dialect.  Few letters are used, so that parts of a pattern compete for them.
package Patterns;

use strict;
use warnings;
use Exporter 'import';

our @EXPORT = qw(one_of random_letter random_pattern random_soup);

sub one_of { return $_[ rand @_ ]; }

# Line ends, marks, letters with odd cases, and characters of two UTF-16 units.
my @odd = (
    "\n", "\n", "\r", "\r\n", "\t", "\x0b", '_', '-', '.', 'A', 'B', 'k', 'K', 's', 'i', 'I', ']', '&', '#',
    map { chr } 0x85, 0xa0, 0x2028, 0xe9, 0xc9, 0xdf, 0x1e9e, 0x17f, 0x212a, 0x130, 0x131, 0xb5, 0xff,
    0x3a3, 0x3c2, 0x1c5, 0x301, 0x301, 0x345, 0x663, 0x4e2d, 0x1f600, 0x1f600, 0x10400, 0x10428, 0x1d167);

sub random_letter { return rand() < 0.7 ? one_of('a', 'a', 'a', 'b', 'b', '1', ' ') : one_of(@odd); }

my %words = (
    all => {
        set => [qw(. . . \d \D \w \W \s \S \v \pL \p{Lu} \P{Ll} \p{Mn} \pN)],
        char => [qw(\n \r \t \x61 \x{e9} \x{1F600} \x{10400} \. \- \012 \Qa.\E \Q1\E \x00)],
        assertion => [qw(^ $ ^ $ \b \b \B \A \z)],
        flag => [qw(i i i m s -i is i-s)],
        group => [ '(', '(', '(?:', '(?:' ],
        suffix => [ '', '', '', '?' ],
        member => [qw(a-c A-Z 0-9 a-z \x00-\x60 \x{e0}-\x{17f} \x{100}-\x{10FFFF} - ^)],
    },
    backtracking => {
        set => [qw(\h \H \V)],
        char => [qw(\e \cJ \R \R \1 \1 \2 \k<n>)],
        assertion => [qw(\Z \G)],
        flag => [qw(x -x)],
        group => [ '(?=', '(?!', '(?<=', '(?<!', '(?>', '(?>', '(?<n>' ],
        suffix => [ '', '+', '+' ],
    },
    java => {
        set => [qw(\p{Alpha} \p{Lower} \p{IsGreek} \p{InBasicLatin} \p{IsUppercase} \p{javaLowerCase})],
        char => [qw(\u00e9 \uD83D\uDE00 \0141)],
        flag => [qw(iu iu U iU d md)],
        member => [ '[ab]', '[^a]', '&&[^b]', '&&a-k', '&&[\w]', '\uD800-\uDFFF' ],
    },
    pcre => {
        set => [qw(\N \p{Greek} \p{^Lu} \p{Xwd} \p{L&})],
        char => [ '\o{141}', '\141', '\g{-1}', '\N{U+e9}', '(?#c)', '\E', '\K', '(?P=n)' ],
        flag => [qw(U xx ^ n)],
        group => [ '(?P<n>', '(?|' ],
        member => [qw([:alpha:] [:^lower:] [:upper:] [:space:] \b \Q]\E)],
    },
    re2 => {
        set => [qw(\p{Greek} \p{^Lu} \p{Any})],
        char => [ '\141', '{', '{,2}', '{01}' ],
        flag => [qw(U)],
        group => ['(?P<n>'],
        member => [qw([:alpha:] [:^lower:] [:upper:] [:space:] [:word:])],
    });

my %own;

sub word { return one_of(@{ $own{ $_[0] } }); }

sub use_dialect
{
    my ($dialect) = @_;

    %own = ();
    for my $part ('all', $dialect, $dialect eq 're2' ? () : 'backtracking')
    {
        push @{ $own{$_} }, @{ $words{$part}{$_} } for keys %{ $words{$part} };
    }
    return;
}

sub class
{
    my @members = map { one_of(random_letter(), random_letter(), word('member'), word('set')) } 0 .. rand 3;

    return '[' . one_of('', '', '^') . join('', @members) . ']';
}

sub quantifier
{
    my $bounds = rand() < 0.01 ? one_of('{256}', '{2,300}', '{257,}', '{255,600}')
      : one_of('*', '*', '+', '+', '?', '?', '{2}', '{0,2}', '{1,3}', '{2,}', '{0}', '{1}');

    return $bounds . word('suffix');
}

sub item
{
    my ($depth, $is_fixed) = @_;
    my $draw = rand;

    return word('assertion') if $draw < 0.14;
    return '(?' . word('flag') . ')' if $draw < 0.18;

    my $opening = rand() < 0.15 ? '(?' . word('flag') . ':' : word('group');
    my $atom =
        $draw < 0.45 && $depth > 0 ? $opening . choice($depth - 1, $is_fixed || scalar($opening =~ /<[=!]/)) . ')'
      : $draw < 0.73 ? random_letter()
      : $draw < 0.85 ? word('set')
      : $draw < 0.93 ? class()
      : word('char');

    return rand() < ($is_fixed ? 0.07 : 0.35) ? $atom . quantifier() : $atom;
}

sub choice
{
    my ($depth, $is_fixed) = @_;

    return join '|', map {
        join '', map { item($depth, $is_fixed) } 1 .. one_of(0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4)
    } 1 .. one_of(1, 1, 1, 2, 2, 3);
}

# Anchors keep most patterns from matching nearly everything.
sub random_pattern
{
    use_dialect(shift);

    my $flags = rand() < 0.3 ? '(?' . word('flag') . ')' : '';
    my $body = join '', map { item(int rand 4) } 0 .. rand 4;

    return $flags . one_of('', '', '^', 'a') . $body . one_of('', '', '$', '\z', 'b');
}

# Scraps of syntax in any order, which try the corners of a parser.
sub random_soup
{
    use_dialect(shift);

    my @scraps = (split(//, '[[[]]]^^--&&\\\\\\{},*+?|()):.$ #012389aabcxuNpgkEQ<>=!\''), "\n", '\Q', '\E', '&&', '{1}');
    my $soup = join '',
      map { rand() < 0.8 ? one_of(@scraps) : word(one_of(qw(set char group member))) } 0 .. rand 7;

    return one_of('', '', '', '(?' . word('flag') . ')') . one_of($soup, $soup, "[$soup]", "^$soup\$");
}

1;
