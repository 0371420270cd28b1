"""The Chinese catalogue is complete and compiled, and the pages use it."""

import gettext
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone, translation

from console.web.tags import ago
from skills.calls.models import Call
from tests.support.fixtures import missing
from tests.support.server import CHECKOUT

CATALOGUE = Path("console/locale/zh_Hans/LC_MESSAGES")
CHINESE = {"Accept-Language": "zh-CN"}


def run(*command):
    if not shutil.which("msgfmt"):
        missing("Needs gettext.")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def translations(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


@pytest.mark.once
def test_every_string_is_translated(tmp_path):
    for folder in ("console", "skills", "analytics", "templates", "scripts"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / ".venv").symlink_to(sys.prefix)
    run(tmp_path / "scripts/messages")
    for lacking in ("--untranslated", "--only-fuzzy"):
        strings = run("msgattrib", lacking, tmp_path / CATALOGUE / "django.po")
        assert not strings, f"Run scripts/messages, translate these, and run it again:\n{strings}"


@pytest.mark.once
def test_the_compiled_catalogue_is_current(tmp_path):
    run("msgfmt", "--check", "--output-file", tmp_path / "django.mo", CHECKOUT / CATALOGUE / "django.po")
    assert translations(CHECKOUT / CATALOGUE / "django.mo") == translations(tmp_path / "django.mo")


def test_pages_are_in_chinese(approved, console):
    skill, admin = approved().skill, console("admin")
    for path, words in {
        "/": "待你处理",
        "/skills": "注册技能",
        f"/skills/{skill.alias}": "模型看到的内容",
        "/approvals": "没有待审批的版本",
        "/settings": "允许审批自己的版本",
        "/nowhere": "此地址没有页面",
    }.items():
        assert words in admin.get(path, headers=CHINESE).text
        assert words not in admin.get(path).text


def test_months_and_days_ago_do_not_read_as_dates():
    with translation.override("zh-hans"):
        assert "个月前" in ago(timezone.now() - timedelta(days=40))
        assert "天前" in ago(timezone.now() - timedelta(days=3))


def test_a_pending_call_is_not_said_to_wait_for_approval(people, approved, console):
    skill = approved().skill
    call = Call.objects.create(skill=skill, skill_name=skill.name, caller=people.agent, status="pending")
    page = console("admin").get(f"/calls/{call.pk}", headers=CHINESE).text
    assert ("待处理" in page, "待审批" in page) == (True, False)
