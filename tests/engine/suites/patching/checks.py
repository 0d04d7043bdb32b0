import contextlib
import io
import random
import unittest
from pathlib import Path
from unittest import mock

import pytest
import work


def test_mock_patch_on_the_students_module():
    with mock.patch("work.fetch", return_value=4) as fetch:
        assert work.price("tea") == 8
    fetch.assert_called_once_with("tea")
    with pytest.raises(ConnectionError):
        work.price("tea")


def test_autospec():
    with mock.patch("work.fetch", autospec=True, return_value=4) as fetch:
        assert work.price("tea") == 8
    fetch.assert_called_once_with("tea")


def test_monkeypatch_on_the_students_module(monkeypatch):
    monkeypatch.setattr(work, "RATE", 10)
    monkeypatch.setattr("work.fetch", len)
    assert work.price("tea") == 30


def test_patches_are_undone():
    assert work.RATE == 2


def test_patching_a_method(monkeypatch):
    with mock.patch.object(work.Clock, "now", return_value=5):
        assert work.Clock().soon() == 6
    with monkeypatch.context() as patches:
        patches.setattr(work.Clock, "now", lambda self: 7)
        assert work.Clock().soon() == 8
    assert work.Clock().soon() == 1


def test_input_and_capsys(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: "Á")
    work.greet()
    assert capsys.readouterr() == ("Hello, Á!\n", "done\n")


def test_stdin_and_redirection(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("B\n"))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        work.greet()
    assert output.getvalue() == "Name? Hello, B!\n"


class Patched(unittest.TestCase):
    @mock.patch("sys.stdout", new_callable=io.StringIO)
    @mock.patch("builtins.input", side_effect=["C"])
    def test_decorators(self, asked, output):
        work.greet()
        self.assertEqual(output.getvalue(), "Hello, C!\n")
        asked.assert_called_once_with("Name? ")

    def test_print(self):
        with mock.patch("builtins.print") as printed, mock.patch("work.input", return_value="D"):
            work.greet()
        printed.assert_any_call("Hello, D!")

    def test_logs(self):
        with self.assertLogs("work", "WARNING") as logs, self.assertWarns(DeprecationWarning):
            work.old()
        self.assertEqual(logs.output, ["WARNING:work:this is old"])


def test_warnings_and_logs(caplog):
    with pytest.warns(DeprecationWarning, match="new one"):
        work.old()
    assert caplog.messages == ["this is old"] and caplog.records[0].funcName == "old"


def test_patching_a_library():
    with mock.patch("time.sleep") as sleep, mock.patch("work.time.time", return_value=12):
        assert work.pause() == 12
    sleep.assert_called_once_with(100)
    with mock.patch("random.randint", return_value=6):
        assert work.roll() == 6
    assert work.roll() != 6


def test_mock_open():
    with mock.patch("builtins.open", mock.mock_open(read_data="one\ntwo\n")):
        assert work.first_line("nowhere") == "one\n"


def test_random_seed():
    random.seed(3)
    first, second = work.roll(), work.roll()
    random.seed(3)
    assert [first, second] == [random.randint(1, 10**9), work.roll()]
    assert first != second


def test_tmp_path(tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("abc")
    work.copy_upper(tmp_path / "in.txt", str(tmp_path / "out.txt"))
    assert (tmp_path / "out.txt").read_text() == "ABC"
    monkeypatch.chdir(tmp_path)
    assert work.first_line("out.txt") == "ABC"


def test_a_file_beside_the_checks():
    assert work.first_line(Path(__file__).with_name("sample.txt")) == "beside\n"


def test_environment(monkeypatch):
    with mock.patch.dict("os.environ", SETTING="a"):
        assert work.setting() == "a"
    assert work.setting() is None
    monkeypatch.setenv("SETTING", "b")
    assert work.setting() == "b"


def test_a_mock_as_an_argument():
    mailer = mock.MagicMock()
    connection = mailer.connect.return_value.__enter__.return_value
    connection.send.side_effect = [True, False]
    assert work.notify(mailer, ["a", "b"]) == [True, False]
    assert connection.send.call_args_list == [mock.call(to="a"), mock.call(to="b")]
