import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import FIVE_STEPS, REHEARSAL, append, cycle, cycles, jsonl, wait_until
from nights import START, Transcript

from looptop.core.formats.reader import Reader
from looptop.core.live.sources import folder
from looptop.core.live.sources.base import Source
from looptop.core.live.sources.folder import FolderSearch
from looptop.core.live.sources.names import give_names
from looptop.core.tail import rotated_copies
from looptop.core.tail.files import BLOCK
from looptop.core.tail.pacing import Pace


class Search:
    def __init__(self, root):
        self._root, self._search, self._found = root, FolderSearch(root), []
        self.names()

    def names(self):
        found = self._search.look()
        self._found = self._found if found is None else found
        return [str(each.path.relative_to(self._root)) for each in self._found]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(Pace, "is_due", True)


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def test_a_folder_gives_its_traces_and_nothing_else(tmp_path):
    table = b"ciclo\tcommit\tbase\tnovo\tstatus\tdescricao\n1\t-\t0.6\t0.6\tdiscard\tcomenta\n"
    wanted = {
        "a/rastros.jsonl": REHEARSAL,
        "b/results.tsv": table,
        "c/steps.log": FIVE_STEPS,
        "d/bare.csv": b"0,900,5\n1,990,7\n",
    }
    others = {
        **dict.fromkeys([".git/x.jsonl", "node_modules/x.jsonl", "env/x.jsonl", "a/rastros.jsonl.1"], REHEARSAL),
        **dict.fromkeys(["a/results.tsv", "a/repo/results.tsv"], table),
        "env/pyvenv.cfg": b"",
        "subagent-artifacts/run.jsonl": REHEARSAL,
        "README.md": FIVE_STEPS,
        "app.log": b"hello\n",
        "points.csv": b"7,2,3\n4,5,6\n",
        "reply.json": b'{"error": {"message": "no"}}\n',
    }
    write(tmp_path, wanted | others)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "a/circle").symlink_to(tmp_path)
    search = Search(tmp_path)
    assert search.names() == list(wanted)
    append(tmp_path / "app.log", FIVE_STEPS)
    wait_until(lambda: "app.log" in search.names())


def test_a_new_trace_is_found_without_reading_the_other_files_again(tmp_path, monkeypatch):
    write(tmp_path, {f"data/{n}.json": jsonl({"id": n}) for n in range(50)})
    search, read = Search(tmp_path), []
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda fd, *args: read.append(os.fstat(fd).st_ino) or pread(fd, *args))
    write(tmp_path, {"new/rastros.jsonl": REHEARSAL})
    wait_until(lambda: search.names() == ["new/rastros.jsonl"])
    assert set(read) == {(tmp_path / "new/rastros.jsonl").stat().st_ino}


def test_a_removed_trace_stays(tmp_path):
    write(tmp_path, {"a.jsonl": REHEARSAL})
    search = Search(tmp_path)
    (tmp_path / "a.jsonl").rename(tmp_path / "b.jsonl")
    wait_until(lambda: search.names() == ["a.jsonl", "b.jsonl"])


def claude_line(role, content, **more):
    message = {"role": role, "content": content, "id": "m1", "model": "claude-opus-4-1"}
    usage = {"usage": {"input_tokens": 5, "output_tokens": 7}} if role == "assistant" else {}
    about = {"sessionId": "s", "uuid": role, "cwd": "/srv/shop", "timestamp": "2027-01-01T00:00:00Z"}
    return jsonl({"type": role, "message": message | usage} | about | more)


def test_a_session_whose_first_call_comes_late_is_found_and_a_subagents_file_is_not(tmp_path):
    reply = [{"type": "text", "text": "done"}]
    write(
        tmp_path,
        {
            "s.jsonl": claude_line("user", "x" * 5 * BLOCK) + claude_line("assistant", reply),
            "agent-1.jsonl": claude_line("assistant", reply, isSidechain=True, agentId="1"),
        },
    )
    assert [(each.path.name, each.agent) for each in FolderSearch(tmp_path).look()] == [("s.jsonl", "claude")]


@pytest.mark.parametrize("move", [os.rename, shutil.copy])
@pytest.mark.parametrize("name", ["t.1.jsonl", "t-20270102.jsonl"])
def test_a_rotated_copy_is_no_trace_of_its_own(tmp_path, monkeypatch, move, name):
    write(tmp_path, {"t.jsonl": cycles([1, 2])})
    search = Search(tmp_path)
    move(tmp_path / "t.jsonl", tmp_path / name)
    assert search.names() == ["t.jsonl"]
    write(tmp_path, {"t.jsonl": cycle(3), "z.jsonl": cycle(1)})
    monkeypatch.setattr(rotated_copies, "_TRUNCATED_WITHIN", 0)
    wait_until(lambda: "z.jsonl" in search.names())
    assert search.names() == ["t.jsonl", "z.jsonl"]


def test_a_loop_that_is_only_named_like_a_rotated_copy_is_a_trace(tmp_path):
    write(tmp_path, {"run.jsonl": cycles([1, 2])})
    search = Search(tmp_path)
    write(tmp_path, {"run.jsonl": cycle(1, 5), "run-2.jsonl": cycle(1, 6)})
    wait_until(lambda: search.names() == ["run-2.jsonl", "run.jsonl"])


def test_a_copy_from_before_the_watch_is_listed_once_as_it_is_shifted_along(tmp_path):
    write(tmp_path, {"t.1.jsonl": cycle(1), "t.jsonl": cycle(2)})
    os.utime(tmp_path / "t.1.jsonl", (0, 1))
    search = Search(tmp_path)
    os.rename(tmp_path / "t.1.jsonl", tmp_path / "t.2.jsonl")
    os.rename(tmp_path / "t.jsonl", tmp_path / "t.1.jsonl")
    write(tmp_path, {"t.jsonl": cycle(3)})
    wait_until(lambda: search.names() == ["t.2.jsonl", "t.jsonl"])


@pytest.mark.parametrize(
    "names",
    [
        {"/x/a/r.jsonl": "a", "/x/b/r.jsonl": "x/b", "/y/b/r.jsonl": "y/b", "/x/c/s.log": "s.log"},
        {"/a/r.jsonl": "a/r.jsonl", "/a/s.log": "a/s.log", "/b/r.jsonl": "b/r.jsonl", "/b/s.log": "b/s.log"},
        {"/x/a/r.jsonl": "a/r.jsonl", "/x/b/r.jsonl": "b", "/y/a/s.log": "a/s.log", "/y/c/s.log": "c"},
        {"/x/a/r.jsonl": "a/r.jsonl", "/x/b/r.jsonl": "b", "/y/a": "a"},
        {"/srv/shop codex": "shop · codex", "/srv/shop pi": "srv/shop · pi", "/old/shop pi": "old/shop · pi"},
        {"/srv/results.tsv claude": "results.tsv"},
    ],
)
def test_names_are_short_and_differ(names):
    sources = [Source("") for _ in names]
    for source, given in zip(sources, names, strict=True):
        place, _, agent = given.partition(" ")
        source.place, source.agent = Path(place), agent or None
    give_names(sources)
    assert [source.name for source in sources] == list(names.values())


def test_sources_without_a_place_are_numbered_if_need_be():
    give_names(sources := [Source("stdin") for _ in range(3)])
    assert [source.name for source in sources] == ["stdin", "stdin (2)", "stdin (3)"]


def test_a_json_file_is_a_trace_only_if_its_value_is_one(tmp_path, monkeypatch):
    calls = [{"usage": {"input_tokens": 5, "output_tokens": 1}}] * 3
    others = [{"id": n} for n in range(5000)]
    documents = {"calls.json": calls, "one.json": calls[0], "list.json": others, "lock.json": {"packages": others}}
    write(tmp_path, {name: json.dumps(value, indent=2).encode() for name, value in documents.items()})
    write(tmp_path, {"lines.json": cycles([1, 2])})
    fed, feed = [], Reader.feed
    monkeypatch.setattr(Reader, "feed", lambda reader, data: fed.append(len(data)) or feed(reader, data))
    assert Search(tmp_path).names() == ["calls.json", "lines.json", "one.json"]
    assert sum(fed) < 2000


def test_a_watch_reads_many_old_files_by_and_by_and_they_stay_old(tmp_path, monkeypatch):
    write(tmp_path, {f"{n}.jsonl": cycle(1) for n in range(3)})
    monkeypatch.setattr(folder, "_FIRST_SNIFFING_TIME", -1)
    search = FolderSearch(tmp_path, follows=True)
    assert search.look() == []
    write(tmp_path, {"new.jsonl": cycle(1)})
    found = {}
    wait_until(lambda: found.update((each.path.stem, each.is_old) for each in search.look() or ()) or len(found) == 4)
    assert found == {"0": True, "1": True, "2": True, "new": False}


def loops_and_tokens(report):
    return [(each["name"], each["totals"]["tokens"]) for each in report.json["loops"]]


def test_named_files_of_one_result_each_form_a_loop_as_in_their_folder(looptop, tmp_path):
    result = {"type": "result", "subtype": "success", "usage": {"input_tokens": 90, "output_tokens": 10}}
    names = ["runs/a-1.json", "runs/a-2.json", "runs/b-1.json"]
    write(tmp_path, {name: jsonl(result | {"session_id": name}) for name in names})
    for paths in (["runs"], names):
        assert loops_and_tokens(looptop("report", *paths, "--json")) == [("a-*.json", 200), ("b-1.json", 100)]


def test_a_call_that_two_named_transcripts_repeat_counts_once(looptop, tmp_path):
    first, resumed = Transcript(tmp_path, START).work(90), Transcript(tmp_path, START + 60)
    resumed.path.write_text(first.path.read_text().replace(first.id, resumed.id))
    resumed.work(40)
    assert [tokens for _, tokens in loops_and_tokens(looptop("report", first.path, resumed.path, "--json"))] == [300]


def test_a_trace_that_cannot_be_read_is_named_and_the_others_are_printed(looptop, tmp_path):
    write(tmp_path, {"runs/a.jsonl": cycle(1, 5)})
    os.mkfifo(tmp_path / "runs/b.jsonl")
    result = looptop("report", "runs", "--json")
    assert (result.code, result.json["totals"]["input"], "b.jsonl" in result.err) == (2, 5, True)


def test_the_trajectories_of_an_evaluation_are_one_loop_without_the_logs_beside_them(looptop, tmp_path):
    def trial(tokens):
        reply = {"step_id": 2, "source": "agent", "message": "", "metrics": {"prompt_tokens": tokens}}
        steps = [{"step_id": 1, "source": "user", "message": ""}, reply]
        return jsonl({"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a"}, "steps": steps})

    write(tmp_path, {"job/x/agent/trajectory.json": trial(5), "job/y/agent/trajectory.json": trial(70)})
    write(tmp_path, {"job/x/agent/log.txt": FIVE_STEPS})
    (loop,) = looptop("report", "job", "--json").json["loops"]
    assert (loop["name"], loop["totals"]["input"], loop["totals"]["rows"]) == ("job", 75, 2)
