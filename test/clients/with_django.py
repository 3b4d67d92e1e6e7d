"""with_django.py create|query: runs the Django recipes, which test/t/clients.pl writes out."""

import os
import sys

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.test import RequestFactory

LOOKUPS = {"contains": "abc", "startswith": "ab", "endswith": "out", "regex": "a.c"}


def create() -> None:
    call_command("migrate", "logs", verbosity=0)

    # Fails unless the page's migration makes what its model declares.
    call_command("makemigrations", "logs", "--check", "--dry-run", verbosity=0)


def query() -> None:
    from logs.models import Entry
    from logs.panels import by_hour, newest

    request = RequestFactory().get("/", {"q": "TimeOut web-3"})
    request.user = get_user_model()(is_superuser=True)
    found = admin.site._registry[Entry].get_changelist_instance(request)
    print(found.result_count, [entry.id for entry in found.result_list])
    print(list(by_hour))
    print([(entry.id, entry.message) for entry in newest])
    for lookup, text in LOOKUPS.items():
        for form in lookup, f"i{lookup}":
            print(Entry.objects.filter(**{f"message__{form}": text}).count())


settings.configure(
    INSTALLED_APPS=[
        "logs",
        *(f"django.contrib.{app}" for app in ["admin", "auth", "contenttypes", "postgres"]),
    ],
    DATABASES={
        "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
    },
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    USE_TZ=True,
)
django.setup()
{"create": create, "query": query}[sys.argv[1]]()
