import json

import pytest

SKILLS = [{"name": "weather", "description": "Rain and sun."}, {"name": "orders", "description": "Parcels."}]
REQUESTS = [
    {"query": "Will it rain?", "skills": ["weather"], "split": "dev"},
    {"query": "Where is my stuff?", "skills": ["orders"], "split": "dev"},
    {"query": "Send my stuff", "skills": ["orders"], "split": "train"},
    {"query": "Sing a song", "skills": [], "split": "dev"},
]


@pytest.fixture
def folder(tmp_path):
    for name, rows in (("skills", SKILLS), ("queries", REQUESTS)):
        (tmp_path / f"{name}.jsonl").write_text("\r\n\r\n".join(map(json.dumps, rows)), "utf-8-sig")
    return tmp_path


def test_a_catalogue_is_scored_with_and_without_learning(server, folder):
    cold, taught = (json.loads(server.run("evaluate", folder, "--json", "--learn", n).stdout) for n in (0, 5))
    assert (cold["requests"], cold["recall@1"], cold["matched_without_a_skill"]) == (3, 0.5, 0)
    assert cold["confusions"] == [{"expected": "orders", "got": "weather", "count": 1}]
    assert taught["recall@1"] == 1


def test_the_live_catalogue_is_the_default_and_bad_labels_are_named(server, folder):
    name, path = server.live_skill(description="Count the xylophones.")["skill"], folder / "own.jsonl"
    path.write_text(json.dumps({"query": "How many xylophones?", "skill": name}))
    assert "recall@1                1.0" in server.run("evaluate", path).stdout
    path.write_text('{"query": "a", "skills": ["nowhere"]}')
    assert "nowhere" in server.run("evaluate", path).stderr
    path.write_text('{"query": "a", "skills": []}\n{"text": "b"}')
    assert "line 2" in server.run("evaluate", path).stderr
