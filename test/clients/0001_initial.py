"""The table as it was before the index, for the manual's migration to follow."""

from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel(
            "Entry",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ts", models.DateTimeField()),
                ("host", models.CharField(max_length=100)),
                ("message", models.TextField()),
            ],
        )
    ]
