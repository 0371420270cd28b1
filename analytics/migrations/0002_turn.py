from django.db import migrations


def install(apps, editor):
    apps.get_model("analytics", "Turn").objects.create()


class Migration(migrations.Migration):
    dependencies = [("analytics", "0001_initial")]
    operations = [migrations.RunPython(install)]
