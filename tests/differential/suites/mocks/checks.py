from unittest import mock

import pytest
import work


class Bank:
    def charge(self, account, amount): ...

    def refund(self, receipt): ...


@pytest.fixture
def bank():
    bank = mock.create_autospec(Bank, instance=True)
    bank.charge.return_value = mock.sentinel.receipt
    return bank


def test_the_bank_is_charged_once(bank):
    assert work.checkout(bank, mock.Mock(), "ada", [2, 3]) is mock.sentinel.receipt
    bank.charge.assert_called_once_with("ada", 5)


def test_the_message(bank):
    send = mock.Mock()
    work.checkout(bank, send, "ada", [2, 3])
    send.assert_called_once_with({"to": "ada", "prices": [2, 3], "time": mock.ANY})


def test_a_refund_follows_a_failed_message(bank):
    with pytest.raises(ConnectionError):
        work.checkout(bank, mock.Mock(side_effect=ConnectionError), "ada", [1])
    assert bank.mock_calls == [mock.call.charge("ada", 1), mock.call.refund(mock.sentinel.receipt)]


def test_the_clock(bank, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 12)
    sent = []
    work.checkout(bank, sent.append, "ada", [1])
    assert sent[0]["time"] == 12


def test_a_setting(bank, monkeypatch):
    monkeypatch.setitem(work.SETTINGS, "fee", 4)
    work.checkout(bank, mock.Mock(), "ada", [1])
    bank.charge.assert_called_once_with(account="ada", amount=5)


def test_a_setting_is_put_back():
    with mock.patch.dict(work.SETTINGS, fee=9):
        assert work.total([1]) == 10
    assert work.total([1]) == 1


def test_total_is_used(bank):
    with mock.patch.object(work, "total", return_value=7) as total:
        work.checkout(bank, mock.Mock(), "ada", [1])
    assert total.call_count == 1
    bank.charge.assert_called_once_with("ada", 7)


def test_monkeypatch_puts_a_function_back():
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(work, "total", len)
        assert work.total([5]) == 1
    assert work.total([5]) == 5


def test_the_command_line(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["shop", "2", "3"])
    work.main()
    assert capsys.readouterr().out == "Total: 5\n"
