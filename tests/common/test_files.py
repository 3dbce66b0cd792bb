import errno
import io
import os
import threading
from pathlib import Path

import pytest

from workbench.common import files
from workbench.common.files import WouldReplace, atomic_path, remove, write_text, writing
from workbench.common.progress import progress_bar


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, mode):
    (file := tmp_path / "a").write_text("old")
    file.chmod(mode)
    (link := tmp_path / "link").symlink_to(file)
    with atomic_path(link) as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o077 == 0
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == ("new", mode, True)


@pytest.mark.parametrize("failing", range(6))
def test_whichever_rename_fails_nothing_has_changed(tmp_path, monkeypatch, failing):
    for name in "acd":
        (tmp_path / name).write_text("old")
    calls, rename = iter(range(99)), os.replace

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError(errno.EIO, "Input/output error", str(source))
        rename(source, target)

    monkeypatch.setattr(os, "replace", unreliable)
    with pytest.raises(OSError) as raised, writing():
        write_text(tmp_path / "a", "new")
        write_text(tmp_path / "b", "new")
        remove(tmp_path / "c")
        write_text(tmp_path / "d", "new")
    assert Path(raised.value.filename).name == "aabcdd"[failing]
    assert contents(tmp_path) == dict.fromkeys("acd", "old")


def test_a_full_disk_is_reported_under_the_users_name(tmp_path):
    with pytest.raises(OSError, match=r"No space.*b\.csv"), writing():
        write_text(tmp_path / "a.csv", "new")
        with atomic_path(tmp_path / "b.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")
    assert not contents(tmp_path)


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(WouldReplace, match="meanwhile"), writing(force=False):
        write_text(tmp_path / "a", "ours")
        write_text(tmp_path / "b", "ours")
        (tmp_path / "b").write_text("theirs")
    assert contents(tmp_path) == {"b": "theirs"}


def test_simultaneous_forced_writes_do_not_mix(tmp_path):
    ready = threading.Barrier(4)

    def run(text):
        with writing(force=True):
            for name in range(30):
                write_text(tmp_path / str(name), text)
            ready.wait()

    threads = [threading.Thread(target=run, args=[text]) for text in "abcd"]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(contents(tmp_path)) == 30 and len(set(contents(tmp_path).values())) == 1


def test_no_force_replaces_an_input_or_a_folder(tmp_path):
    (tmp_path / "in").write_text("data")
    os.link(tmp_path / "in", tmp_path / "alias")
    for name, message in {"alias": "an input", ".": "a folder", "in/out": "in is not a folder"}.items():
        with pytest.raises((ValueError, OSError), match=message), writing(True, [tmp_path / "in"]):
            write_text(tmp_path / name, "new")
    assert contents(tmp_path) == {"in": "data", "alias": "data"}


def test_a_rename_waits_for_a_reader_as_on_windows(tmp_path, monkeypatch):
    refusals, rename = [1, 1], os.replace

    def as_on_windows(source, target):
        if refusals and refusals.pop():
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    write_text(tmp_path / "a", "first")
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0)
    refusals.append(1)
    with pytest.raises(PermissionError, match=r"open in another program.*a'"):
        write_text(tmp_path / "a", "second")
    assert contents(tmp_path) == {"a": "first"}


@pytest.mark.parametrize(("shown", "is_terminal"), [(True, True), (True, False), (False, True)])
def test_a_bar_is_written_to_terminals_alone(monkeypatch, shown, is_terminal):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda self: is_terminal})()
    monkeypatch.setattr("sys.stderr", stream)
    progress_bar(shown, total=3).close()
    assert bool(stream.getvalue()) == (shown and is_terminal)
