import skills.core.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Demo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=64)),
                ('keys', skills.core.fields.JSONText(default=dict)),
                ('service_port', models.PositiveIntegerField()),
                ('is_complete', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('name', models.CharField(max_length=255, primary_key=True, serialize=False)),
                ('role', models.CharField(max_length=16)),
                ('seen_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='JobTurn',
            fields=[
                ('job', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('period', models.BigIntegerField()),
            ],
        ),
    ]
