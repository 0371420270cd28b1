from django.db import migrations

APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb.lower()} BEFORE {verb} ON skills_auditentry "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        for verb in ("UPDATE", "DELETE")
    ],
    "postgresql": [
        "CREATE FUNCTION skills_refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'The audit log is append-only.'; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON skills_auditentry "
        "FOR EACH STATEMENT EXECUTE FUNCTION skills_refuse_change()",
    ],
}


def install(apps, editor):
    apps.get_model("skills", "Generation").objects.create(token=0)
    for statement in APPEND_ONLY[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("skills", "0001_initial")]
    operations = [migrations.RunPython(install)]
