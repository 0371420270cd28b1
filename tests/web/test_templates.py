import re
from pathlib import Path

from django.conf import settings

FOLDER = Path(settings.TEMPLATES[0]["DIRS"][0])
_NOT_WORDS = r"{% blocktranslate.*?{% endblocktranslate %}|{%.*?%}|{{.*?}}|{#.*?#}|<pre>.*?</pre>|Skillyard"


def test_every_word_in_a_template_is_translatable():
    templates, bare = list(FOLDER.rglob("*.html")), []
    for path in templates:
        markup = re.sub(_NOT_WORDS, "", path.read_text(), flags=re.DOTALL)
        labels = re.findall(r'\b(?:title|placeholder|aria-label|alt)="([^"]*)"', markup)
        text = " ".join([re.sub(r"<[^>]*>", " ", markup), *labels])
        bare += [f"{path.name}: {word}" for word in re.findall(r"[A-Za-z]{2,}", text)]
    assert templates
    assert not bare


def test_scripts_are_compressed_and_pages_are_neither_compressed_nor_cached(db, client):
    page = client.get("/login", headers={"Accept-Encoding": "gzip"})
    script = client.get(
        re.search(r'<script defer src="([^"]+)"', page.text)[1], headers={"Accept-Encoding": "gzip"}
    )
    assert (script["Content-Encoding"], "max-age=31536000" in script["Cache-Control"]) == ("gzip", True)
    assert ("Content-Encoding" in page, "no-store" in page["Cache-Control"]) == (False, True)
