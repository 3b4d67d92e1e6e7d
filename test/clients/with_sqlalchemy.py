"""with_sqlalchemy.py create|query: runs that recipe, as test/t/clients.pl has written it out."""

import sys

import sqlalchemy
from tables import by_hour, metadata, newest

# psycopg prepares a statement after five runs, and five more let PostgreSQL try a generic plan.
RUNS = 12

engine = sqlalchemy.create_engine("postgresql+psycopg://")
if sys.argv[1] == "create":
    metadata.create_all(engine)
else:
    with engine.connect() as connection:
        for _ in range(RUNS):
            print(connection.execute(by_hour).all())
            print(connection.execute(newest).all())
