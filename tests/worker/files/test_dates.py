from datetime import UTC, datetime

import pytest

from textsim.errors import InputError
from worker.files.dates import configured_zone, parse_date, settle_order

ZURICH = configured_zone("Europe/Zurich")


@pytest.mark.parametrize(
    "text",
    [
        "02.01.2027 14:30",
        "2.1.27, 14.30 Uhr",
        "2027-01-02T14:30:00+01:00",
        "2027-01-02 13:30:00Z",
        "2027-01-02 13:30:00 UTC",
        "2027-01-02 14:30",
        "2027/01/02 2:30:00 PM GMT+1",
        "02/01/2027 14:30:00",
        "2. Januar 2027 um 14:30",
        "Jan 2, 2027 2:30 pm",
        "Sat, 02 Jan 2027 08:30:00 -0500",
        "Samstag, 2. Januar 2027 um 14:30:00 Mitteleuropäische Normalzeit",
        "Samstag, 2. Januar 2027 um 15:30:00 Mitteleuropäische Sommerzeit",
        "Samstag, 2. Januar 2027 um 13:30:00 Koordinierte Weltzeit",
        "Saturday, January 2, 2027 at 2:30:00\u202fPM Central European Standard Time",
        "Saturday, January 2, 2027 at 5:30:00 AM Pacific Standard Time",
        "samedi 2 janvier 2027 à 14:30:00 heure normale d’Europe centrale",
        "sabato 2 gennaio 2027 alle ore 14:30:00 Ora standard dell’Europa centrale",
        "Sat Jan 02 2027 14:30:00 GMT+0100 (Mitteleuropäische Normalzeit)",
        "Sat Jan 2 14:30:00 CET 2027",
        "Sa., 02.01.27 14:30",
        "2027/01/02 3:30:00 PM OEZ",
        "2027/01/02 3:30:00 p.m. EET",
        "2027/01/02 8:30:00 AM EST",
        "2027/01/02 2:30:00 nachm. MEZ",
        "2027/01/02 7:00:00 PM GMT+5:30",
        "2027/01/02 10:30:00 AM GMT-3",
        "2027-01-02 14:30:00 +0100",
        "2027-01-02 14:30:00 Europe/Zurich",
        "46389,6041666667",
        "1798896600",
        "1798896600000",
    ],
)
def test_each_spelling_names_the_same_instant(text):
    assert parse_date(text, ZURICH, lambda: "day-first") == datetime(2027, 1, 2, 13, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "gestern",
        "31.02.2027",
        "5",
        "14:30",
        "0001-01-01",
        "1.2.202",
        "2 Foo 2027",
        "Januar 2027",
        "01.13.2027",
        "2.1.2027 14:30 XYZ",
        "2.1.2027 25:00",
        "2.1.2027 14:75",
    ],
)
def test_what_is_no_date_gives_none(text):
    assert parse_date(text, ZURICH, lambda: "day-first") is None


def test_summer_time_and_midnight_are_respected():
    assert parse_date("7/1/2027 12:05 AM", ZURICH, lambda: "month-first") == datetime(2027, 6, 30, 22, 5, tzinfo=UTC)


def test_one_day_above_twelve_settles_a_column():
    assert settle_order([(2, "01/02/2027"), (3, "13/02/2027")], "a.csv") == "day-first"
    assert settle_order([(2, "01/02/2027"), (3, "2/13/2027")], "a.csv") == "month-first"


def test_a_column_with_both_orders_is_refused():
    with pytest.raises(InputError, match="13/02/2027 in row 2 and 2/13/2027 in row 3"):
        settle_order([(2, "13/02/2027"), (3, "2/13/2027")], "a.csv")


def test_an_unknown_zone_names_the_setting(monkeypatch):
    monkeypatch.setenv("MILIEU_TIMEZONE", "Zürich")
    with pytest.raises(InputError, match="MILIEU_TIMEZONE"):
        configured_zone()
