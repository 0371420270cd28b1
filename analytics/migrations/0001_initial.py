import analytics.flag_kinds
import django.db.models.deletion
import django.utils.timezone
import skills.core.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('skills', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Channel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=128, unique=True)),
                ('service', models.CharField(max_length=64)),
                ('sealed', models.TextField()),
                ('events', skills.core.fields.JSONText()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('seen_entry', models.BigIntegerField()),
                ('seen_breakers', skills.core.fields.JSONText(default=list)),
                ('busy_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('failures', models.PositiveIntegerField(default=0)),
                ('last_error', models.TextField(blank=True)),
                ('last_sent_at', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Judged',
            fields=[
                ('skill', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='skills.skill')),
                ('times', skills.core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name='Ledger',
            fields=[
                ('rollout', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='skills.rollout')),
                ('evidence', skills.core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name='MisroutePass',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(null=True)),
                ('state', models.CharField(blank=True, max_length=64)),
                ('judged', models.PositiveIntegerField(default=0)),
                ('waiting', models.PositiveIntegerField(default=0)),
                ('by_meaning', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('preparing', 'Preparing'), ('open', 'Open'), ('closed', 'Closed')], db_index=True, default='preparing', max_length=16)),
                ('due_on', models.DateField(null=True, unique=True)),
                ('requested_by', models.CharField(max_length=128)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('claimed_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('start', models.DateTimeField(null=True)),
                ('end', models.DateTimeField(null=True)),
                ('figures', skills.core.fields.JSONText(default=dict)),
                ('opened_at', models.DateTimeField(null=True)),
                ('closed_at', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Turn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('taken_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Finding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('low_success', 'Low success'), ('unused', 'Unused'), ('misrouted', 'Misrouted'), ('slow', 'Slow'), ('bad_arguments', 'Bad arguments')], max_length=16)),
                ('evidence', skills.core.fields.JSONText()),
                ('calls_affected', models.BigIntegerField()),
                ('version_label', models.CharField(max_length=64)),
                ('carried_over', models.BooleanField(default=False)),
                ('stale', models.BooleanField(default=False)),
                ('settled', models.BooleanField(default=False)),
                ('decision', models.CharField(blank=True, choices=[('fix', 'Fix'), ('rewrite', 'Rewrite the description'), ('merge', 'Merge'), ('retire', 'Retire'), ('keep', 'Keep until a date')], max_length=16)),
                ('note', models.TextField(blank=True)),
                ('keep_until', models.DateField(db_index=True, null=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('decided_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('earlier', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='later', to='analytics.finding')),
                ('merge_into', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.skill')),
                ('owner', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('skill', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='skills.skill')),
                ('review', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='findings', to='analytics.review')),
            ],
            options={
                'ordering': ['-calls_affected', 'id'],
            },
            bases=(analytics.flag_kinds.Explained, models.Model),
        ),
        migrations.CreateModel(
            name='Misroute',
            fields=[
                ('call', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='skills.call')),
                ('at', models.DateTimeField()),
                ('kind', models.CharField(choices=[('confirmed', 'Confirmed'), ('behavioural', 'Behavioural'), ('suspected', 'Suspected')], max_length=16)),
                ('score', models.FloatField()),
                ('is_clear', models.BooleanField(default=True)),
                ('skill', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='skills.skill')),
                ('suggested', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='skills.skill')),
            ],
            options={
                'ordering': ['-score', '-at', 'call_id'],
            },
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField()),
                ('body', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('channel', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notices', to='analytics.channel')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='FollowUp',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('outcome', models.CharField(choices=[('fixed', 'Fixed'), ('not_fixed', 'Not fixed'), ('too_few_calls', 'Too few calls to tell'), ('kept', 'Kept'), ('retired', 'Retired')], max_length=16)),
                ('after', skills.core.fields.JSONText()),
                ('new_version', skills.core.fields.JSONText(null=True)),
                ('finding', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='analytics.finding')),
                ('review', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='follow_ups', to='analytics.review')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Rollup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope', models.CharField(choices=[('all', 'All'), ('skill', 'Skill'), ('version', 'Version'), ('domain', 'Domain'), ('caller', 'Caller'), ('stable', 'Stable'), ('candidate', 'Candidate')], max_length=16)),
                ('key', models.BigIntegerField()),
                ('grain', models.CharField(choices=[('minute', 'Minute'), ('hour', 'Hour'), ('day', 'Day'), ('ever', 'Ever')], max_length=8)),
                ('start', models.DateTimeField()),
                ('success', models.BigIntegerField(default=0)),
                ('no_data', models.BigIntegerField(default=0)),
                ('partial', models.BigIntegerField(default=0)),
                ('failed', models.BigIntegerField(default=0)),
                ('invalid_params', models.BigIntegerField(default=0)),
                ('refused', models.BigIntegerField(default=0)),
                ('latency', skills.core.fields.JSONText(default=dict)),
                ('slowest_ms', models.FloatField(default=0)),
                ('details', skills.core.fields.JSONText(default=dict)),
                ('last_call_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['scope', 'grain', 'start'], name='rollup_by_period')],
                'constraints': [models.UniqueConstraint(fields=('scope', 'key', 'grain', 'start'), name='one_rollup')],
            },
        ),
        migrations.CreateModel(
            name='LedgerUnit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=32)),
                ('state', skills.core.fields.JSONText()),
                ('rollout', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='skills.rollout')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('rollout', 'key'), name='one_ledger_unit')],
            },
        ),
        migrations.AddConstraint(
            model_name='finding',
            constraint=models.UniqueConstraint(fields=('review', 'skill', 'kind'), name='one_finding'),
        ),
    ]
