from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('skills', '0002_guards'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='call',
            index=models.Index(condition=models.Q(('query', ''), _negated=True), fields=['at'], name='call_with_request'),
        ),
    ]
