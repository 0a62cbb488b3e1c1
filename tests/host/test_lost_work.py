"""Changes that meet, are cut short, or touch a file that is not theirs to change."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from graymem import GraymemError, ImageMemory, Recognizer, generate, write_image
from graymem.cli import main
from graymem.model.progress import shown_by

IMAGES = generate(8, (64, 64))
COMMAND = [sys.executable, "-m", "graymem"]


@pytest.fixture(params=[("store", ImageMemory), ("index", Recognizer)], ids=["memory", "index"])
def kind(request, graymem):
    """The class of the file `held`, which has the pictures of the folder `a`."""
    for number, image in enumerate(IMAGES):
        write_image(f"{'aabbccdd'[number]}/{number}.png", image)
    command, kind = request.param
    graymem(command, "a", "-o", "held", "--size", "64x64")
    return kind


def litter():
    return list(Path().rglob(".*"))


def test_changes_at_once_all_count(kind):
    changes = [["add", "held", folder] for folder in "bcd"] + [["remove", "held", "0.png"]]
    jobs = [subprocess.Popen(COMMAND + words, stdout=subprocess.DEVNULL) for words in changes]
    assert [job.wait() for job in jobs] == [0] * 4
    assert sorted(kind.load("held").names) == [f"{number}.png" for number in range(1, 8)]
    assert litter() == []


def test_an_edit_waits_for_another_even_through_a_link(kind):
    Path("link").symlink_to("held")
    waiting = threading.Event()

    def second():
        with shown_by(lambda *_: waiting.set() or nullcontext(lambda amount: None)), kind.editing("link") as held:
            held.add(IMAGES[3], ["second"])

    with ThreadPoolExecutor() as pool:
        with kind.editing("held") as held:
            held.save("held")  # takes the lock again, and must not give it up
            with pytest.raises(Timeout):
                FileLock(".held.lock").acquire(blocking=False)
            job = pool.submit(second)
            assert waiting.wait(60)
            held.add(IMAGES[2], ["first"])
        job.result()
    assert kind.load("held").names[2:] == ("first", "second")


def test_a_failed_edit_saves_nothing(kind):
    with pytest.raises(ZeroDivisionError), kind.editing("held") as held:
        held.remove(0)
        raise ZeroDivisionError
    with pytest.raises(GraymemError, match="No such file"), kind.editing("typo/held"):
        pass
    assert (len(kind.load("held")), litter(), Path("typo").exists()) == (2, [], False)


def test_an_output_made_meanwhile_is_not_replaced(kind, graymem, monkeypatch):
    learn = kind.learn

    def learn_beside_another(*images, **options):
        Path("new").write_text("theirs")
        return learn(*images, **options)

    monkeypatch.setattr(kind, "learn", learn_beside_another)
    assert "exists already" in graymem("store" if kind is ImageMemory else "index", "a", "-o", "new", status=2)
    assert Path("new").read_text() == "theirs"


def test_a_folder_added_again_adds_only_what_is_new(kind, graymem, capsys):
    before = Path("held").read_bytes()
    assert main(["add", "held", str(Path("a").resolve())]) == 0
    assert "skipping 2 of 2" in capsys.readouterr().err
    assert Path("held").read_bytes() == before
    write_image("a/1.png", IMAGES[7])
    write_image("a/twin.png", IMAGES[0])
    for _ in range(2):
        assert graymem("add", "held", "a")[0]["duplicates"] == [["0.png", "twin.png"]]
        assert kind.load("held").names == ("0.png", "1.png", str(Path("a/1.png")), "twin.png")


def test_a_read_only_file_stays_as_it_is(kind, graymem):
    before = Path("held").read_bytes()
    Path("held").chmod(0o444)
    for words in ("add held b", "remove held 0.png", "store b -o held --force"):
        assert "read-only" in graymem(*words.split(), status=2)
    with pytest.raises(GraymemError, match="read-only"):
        kind.learn(IMAGES).save("held")
    assert (Path("held").read_bytes(), litter()) == (before, [])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_changed_file_keeps_its_owner_and_mode(kind, graymem):
    os.chown("held", 1234, 5678)
    Path("held").chmod(0o640)
    os.utime("held", (0, 0))
    graymem("add", "held", "b")
    status = Path("held").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, status.st_mtime > 0) == (1234, 5678, 0o640, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_save_leaves_the_old_file_and_no_litter(kind, number):
    program = (
        f"import os, signal, graymem.cli; signal.signal({number:d}, signal.SIG_DFL); "
        f"os.fsync = lambda _: signal.raise_signal({number:d}); raise SystemExit(graymem.cli.main())"
    )
    done = subprocess.run([sys.executable, "-c", program, "add", "held", "b"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "graymem: interrupted")
    assert (len(kind.load("held")), litter()) == (2, [])


@pytest.mark.parametrize("words", ["recall m.gmem pictures", "damage pictures"])
def test_every_picture_is_written_after_the_reader_has_left(graymem, words):
    for number, image in enumerate(IMAGES):
        write_image(f"pictures/{number}.png", image)
    Path("pictures/noted on standard error").mkdir()
    graymem("store", "pictures", "-o", "m.gmem")
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.call([*COMMAND, *words.split(), "-o", "out"], stdout=writer, stderr=writer)
    os.close(writer)
    assert (status, len(list(Path("out").iterdir()))) == (0, 8)
