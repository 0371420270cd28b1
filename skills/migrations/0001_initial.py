import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import skills.calls.models
import skills.core.fields
import skills.rollout.models
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Principal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('name', models.CharField(max_length=128, unique=True, verbose_name='Name')),
                ('roles', skills.core.fields.JSONText(default=list)),
                ('is_active', models.BooleanField(default=True)),
                ('sign_in_epoch', models.PositiveIntegerField(default=0)),
                ('sso_subject', models.CharField(max_length=64, null=True, unique=True)),
                ('has_had_cut_result', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.CharField(max_length=128)),
                ('actor_id', models.BigIntegerField(null=True)),
                ('action', models.CharField(max_length=64)),
                ('target', models.TextField()),
                ('skill_id', models.BigIntegerField(db_index=True, null=True)),
                ('before', skills.core.fields.JSONText(default=dict)),
                ('after', skills.core.fields.JSONText(default=dict)),
                ('comment', models.TextField(blank=True)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=64)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('pending', 'Pending'), ('approved', 'Approved'), ('rejected', 'Rejected')], db_index=True, default='draft', max_length=16)),
                ('revision', models.PositiveIntegerField(default=1)),
                ('description', models.TextField()),
                ('when_to_use', models.TextField(blank=True)),
                ('when_not_to_use', models.TextField(blank=True)),
                ('preconditions', models.TextField(blank=True)),
                ('on_failure', models.TextField(blank=True)),
                ('domain', models.CharField(blank=True, max_length=128)),
                ('effect', models.CharField(choices=[('read', 'Read'), ('write', 'Write'), ('destructive', 'Destructive')], max_length=16)),
                ('parameters', skills.core.fields.JSONText()),
                ('result_schema', skills.core.fields.JSONText(null=True)),
                ('examples', skills.core.fields.JSONText()),
                ('executor', skills.core.fields.JSONText()),
                ('policy', skills.core.fields.JSONText()),
                ('digest', models.CharField(max_length=64)),
                ('pins', skills.core.fields.JSONText(default=dict)),
                ('warnings', skills.core.fields.JSONText(default=list)),
                ('import_digest', models.CharField(blank=True, max_length=64)),
                ('author_ids', skills.core.fields.JSONText(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('submitted_at', models.DateTimeField(null=True)),
                ('submit_comment', models.TextField(blank=True)),
                ('reviewed_at', models.DateTimeField(null=True)),
                ('review_comment', models.TextField(blank=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('reviewed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('submitted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Call',
            fields=[
                ('id', models.UUIDField(default=skills.calls.models.new_call_id, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('skill_name', models.CharField(max_length=128)),
                ('source', models.CharField(choices=[('rest', 'REST'), ('mcp', 'MCP'), ('import', 'Imported'), ('trace', 'OpenTelemetry'), ('skill', 'Another skill'), ('playground', 'Playground')], max_length=16)),
                ('session', models.CharField(blank=True, max_length=256)),
                ('query', models.TextField(blank=True)),
                ('route_id', models.CharField(blank=True, max_length=64)),
                ('step', models.CharField(blank=True, max_length=64)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('success', 'Success'), ('no_data', 'No data'), ('partial', 'Partial'), ('failed', 'Failed'), ('invalid_params', 'Invalid arguments'), ('refused', 'Refused')], default='pending', max_length=16)),
                ('error_class', models.CharField(blank=True, choices=[('parameter', 'Parameter'), ('environment', 'Environment'), ('business', 'Business')], max_length=16)),
                ('error_code', models.CharField(blank=True, max_length=64)),
                ('message', models.CharField(blank=True, max_length=200)),
                ('recoverable', models.BooleanField(null=True)),
                ('errors', skills.core.fields.JSONText(default=list)),
                ('repairs', skills.core.fields.JSONText(default=list)),
                ('fallback_status', models.CharField(blank=True, choices=[('pending', 'Pending'), ('success', 'Success'), ('no_data', 'No data'), ('partial', 'Partial'), ('failed', 'Failed'), ('invalid_params', 'Invalid arguments'), ('refused', 'Refused')], max_length=16)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('latency_ms', models.FloatField(null=True)),
                ('external_id', models.CharField(blank=True, max_length=256)),
                ('share', models.PositiveSmallIntegerField(null=True)),
                ('weighed', models.BooleanField(default=False)),
                ('hesitated', models.BooleanField(default=False)),
                ('counted', models.BooleanField(default=False)),
                ('caller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('parent', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='children', to='skills.call')),
                ('version', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.version')),
            ],
            options={
                'ordering': ['-at', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Generation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Package',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('archive', models.BinaryField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Setting',
            fields=[
                ('name', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('value', skills.core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name='Skill',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=128, unique=True)),
                ('alias', models.CharField(max_length=64, unique=True)),
                ('folded_alias', models.CharField(max_length=64, unique=True)),
                ('tags', skills.core.fields.JSONText(default=list)),
                ('source', models.TextField(blank=True)),
                ('enabled', models.BooleanField(default=True)),
                ('went_live_at', models.DateTimeField(null=True)),
                ('archived_at', models.DateTimeField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['folded_alias'],
            },
        ),
        migrations.CreateModel(
            name='Store',
            fields=[
                ('name', models.CharField(max_length=80, primary_key=True, serialize=False)),
                ('keys', models.PositiveIntegerField(default=0)),
                ('size', models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Team',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=128, unique=True)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='ApiKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(blank=True, max_length=128)),
                ('prefix', models.CharField(max_length=16)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField(null=True)),
                ('revoked_at', models.DateTimeField(null=True)),
                ('last_used_at', models.DateTimeField(null=True)),
                ('rate_limit', models.PositiveIntegerField(null=True)),
                ('paid_until', models.FloatField(default=0)),
                ('principal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='keys', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Breaker',
            fields=[
                ('version', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='breaker', serialize=False, to='skills.version')),
                ('failures', models.PositiveIntegerField(default=0)),
                ('open_until', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Payload',
            fields=[
                ('call', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='payload', serialize=False, to='skills.call')),
                ('arguments', skills.core.fields.JSONText(null=True)),
                ('result', skills.core.fields.JSONText(null=True)),
                ('detail', models.TextField(blank=True)),
                ('log', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Case',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('request', models.TextField()),
                ('should_reach', models.BooleanField(default=True)),
                ('arguments', skills.core.fields.JSONText(null=True)),
                ('expected_status', models.CharField(blank=True, max_length=16)),
                ('expected_result', skills.core.fields.JSONText(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='CaseResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('request', models.TextField()),
                ('should_reach', models.BooleanField(default=True)),
                ('arguments', skills.core.fields.JSONText(null=True)),
                ('expected_status', models.CharField(blank=True, max_length=16)),
                ('expected_result', skills.core.fields.JSONText(null=True)),
                ('digest', models.CharField(max_length=64)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('routing', models.CharField(choices=[('passed', 'Passed'), ('failed', 'Failed'), ('running', 'Running'), ('on_request', 'Runs on request'), ('not_run', 'Not run')], max_length=16)),
                ('reached', models.CharField(blank=True, max_length=128)),
                ('execution', models.CharField(blank=True, choices=[('passed', 'Passed'), ('failed', 'Failed'), ('running', 'Running'), ('on_request', 'Runs on request'), ('not_run', 'Not run')], max_length=16)),
                ('call_id', models.UUIDField(null=True)),
                ('status', models.CharField(blank=True, max_length=16)),
                ('error_code', models.CharField(blank=True, max_length=64)),
                ('case', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.case')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='case_results', to='skills.version')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Embedding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=16)),
                ('digest', models.CharField(max_length=32)),
                ('vector', models.BinaryField()),
                ('is_request', models.BooleanField(default=False)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('model', 'digest'), name='one_embedding')],
            },
        ),
        migrations.CreateModel(
            name='Rollout',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('percent', models.PositiveSmallIntegerField()),
                ('auto', models.BooleanField()),
                ('steps', skills.core.fields.JSONText(default=skills.rollout.models.default_steps)),
                ('step_seconds', models.PositiveIntegerField(default=300)),
                ('margin', models.FloatField(default=5)),
                ('step_began_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('pinned', skills.core.fields.JSONText(default=list)),
                ('by_principal', models.BooleanField(default=False)),
                ('state', models.CharField(choices=[('running', 'Running'), ('paused', 'Paused'), ('promoted', 'Promoted'), ('rolled_back', 'Rolled back')], default='running', max_length=16)),
                ('reason', models.TextField(blank=True)),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('candidate', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='skills.version')),
                ('stable', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='skills.version')),
                ('started_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddField(
            model_name='call',
            name='rollout',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='skills.rollout'),
        ),
        migrations.CreateModel(
            name='Secret',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=128, unique=True)),
                ('sealed', models.TextField()),
                ('hosts', skills.core.fields.JSONText(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('rotated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('versions', models.ManyToManyField(related_name='secrets', to='skills.version')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='version',
            name='skill',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='skills.skill'),
        ),
        migrations.AddField(
            model_name='skill',
            name='head',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.version'),
        ),
        migrations.AddField(
            model_name='skill',
            name='live',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.version'),
        ),
        migrations.AddField(
            model_name='rollout',
            name='skill',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rollouts', to='skills.skill'),
        ),
        migrations.CreateModel(
            name='Example',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('digest', models.CharField(db_index=True, max_length=64)),
                ('confirmed', models.BooleanField()),
                ('removed', models.BooleanField(default=False)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('call', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.call')),
                ('taught_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('called', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.skill')),
                ('skill', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='learned', to='skills.skill')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddField(
            model_name='case',
            name='skill',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='cases', to='skills.skill'),
        ),
        migrations.AddField(
            model_name='call',
            name='expected_skill',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.skill'),
        ),
        migrations.AddField(
            model_name='call',
            name='skill',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='calls', to='skills.skill'),
        ),
        migrations.CreateModel(
            name='SpentId',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('external_id', models.CharField(max_length=256)),
                ('caller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='StoreEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=256)),
                ('value', skills.core.fields.JSONText(null=True)),
                ('size', models.PositiveIntegerField()),
                ('store', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='skills.store')),
            ],
        ),
        migrations.AddField(
            model_name='skill',
            name='team',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='skills', to='skills.team'),
        ),
        migrations.CreateModel(
            name='Server',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.CharField(max_length=255)),
                ('prefix', models.CharField(blank=True, max_length=128)),
                ('executor', skills.core.fields.JSONText()),
                ('tools', skills.core.fields.JSONText(null=True)),
                ('digests', skills.core.fields.JSONText(default=dict)),
                ('failed', skills.core.fields.JSONText(default=list)),
                ('last_error', models.TextField(blank=True)),
                ('synced_at', models.DateTimeField(null=True)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('team', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='skills.team')),
            ],
            options={
                'ordering': ['address', 'prefix'],
            },
        ),
        migrations.CreateModel(
            name='Grant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(blank=True, choices=[('admin', 'Admin'), ('author', 'Author'), ('reviewer', 'Reviewer'), ('operator', 'Operator'), ('viewer', 'Viewer'), ('agent', 'Agent')], max_length=16)),
                ('domain', models.CharField(blank=True, max_length=128)),
                ('all', models.BooleanField(default=False)),
                ('max_effect', models.CharField(choices=[('read', 'Read'), ('write', 'Write'), ('destructive', 'Destructive')], default='write', max_length=16)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('principal', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='grants', to=settings.AUTH_USER_MODEL)),
                ('skill', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='grants', to='skills.skill')),
                ('team', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='grants', to='skills.team')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddField(
            model_name='principal',
            name='team',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='members', to='skills.team'),
        ),
        migrations.CreateModel(
            name='Vanished',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('since', models.DateTimeField(default=django.utils.timezone.now)),
                ('server', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='vanished', to='skills.server')),
                ('skill', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='vanished', to='skills.skill')),
            ],
        ),
        migrations.CreateModel(
            name='WorkingCopy',
            fields=[
                ('call', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='work', serialize=False, to='skills.call')),
                ('stage', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done')], default='queued', max_length=8)),
                ('claim', models.PositiveSmallIntegerField(default=0)),
                ('due', models.DateTimeField()),
                ('arguments', models.TextField()),
                ('answer', models.TextField(blank=True)),
                ('result', models.TextField(blank=True)),
                ('replay_key', models.CharField(max_length=64, null=True, unique=True)),
                ('request_digest', models.CharField(blank=True, max_length=64)),
                ('trace', skills.core.fields.JSONText(default=dict)),
            ],
            options={
                'indexes': [models.Index(fields=['stage', 'due'], name='work_by_stage')],
            },
        ),
        migrations.CreateModel(
            name='Route',
            fields=[
                ('id', models.UUIDField(default=skills.calls.models.new_call_id, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('source', models.CharField(choices=[('rest', 'REST'), ('mcp', 'MCP'), ('import', 'Imported'), ('trace', 'OpenTelemetry'), ('skill', 'Another skill'), ('playground', 'Playground')], max_length=16)),
                ('session', models.CharField(blank=True, max_length=256)),
                ('query', models.TextField()),
                ('domain', models.CharField(blank=True, max_length=128)),
                ('matched', models.BooleanField()),
                ('skill_ids', skills.core.fields.JSONText()),
                ('caller', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-at', '-id'],
                'indexes': [models.Index(fields=['caller', 'session', 'at'], name='route_by_session')],
            },
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(fields=('skill', 'label'), name='one_version_per_label'),
        ),
        migrations.AddConstraint(
            model_name='rollout',
            constraint=models.UniqueConstraint(condition=models.Q(('state__in', ('running', 'paused'))), fields=('skill',), name='one_active_rollout'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['at'], name='call_by_time'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['skill', 'at'], name='call_by_skill'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['version'], name='call_by_version'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['caller', 'at'], name='call_by_caller'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['session', 'at'], name='call_by_session'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['status', 'at'], name='call_by_status'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('route_id', ''), _negated=True), fields=['route_id'], name='call_by_route'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('expected_skill__isnull', False)), fields=['expected_skill'], name='call_by_feedback'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('parent__isnull', False)), fields=['parent'], name='call_by_parent'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('counted', False)), fields=['at'], name='call_uncounted'),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('share__isnull', False), ('weighed', False)), fields=['at'], name='call_unweighed'),
        ),
        migrations.AddConstraint(
            model_name='call',
            constraint=models.UniqueConstraint(condition=models.Q(('external_id', ''), _negated=True), fields=('caller', 'external_id'), name='one_reported_call'),
        ),
        migrations.AddConstraint(
            model_name='spentid',
            constraint=models.UniqueConstraint(fields=('external_id', 'caller'), name='one_spent_id'),
        ),
        migrations.AddConstraint(
            model_name='storeentry',
            constraint=models.UniqueConstraint(fields=('store', 'key'), name='one_entry_per_key'),
        ),
        migrations.AddConstraint(
            model_name='server',
            constraint=models.UniqueConstraint(fields=('address', 'prefix'), name='one_server_per_source'),
        ),
        migrations.AddConstraint(
            model_name='principal',
            constraint=models.UniqueConstraint(django.db.models.functions.text.Lower('name'), name='principal_name_ignoring_case'),
        ),
    ]
