SELECT count(*) FROM small WHERE line LIKE '%abc%';
