import pytest

from jupyter_gpufarm.client.launching import preview
from jupyter_gpufarm.errors import InvalidSweep
from tests.spec.conftest import configs, notes, same

PLAIN = "lr,batch_size,basin\n0.001,64,01022500\n1.5,128,café\n"
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
ROWS = [
    {"lr": 0.001, "batch_size": 64, "basin": "01022500"},
    {"lr": 1.5, "batch_size": 128, "basin": "café"},
]


@pytest.fixture
def table(write):
    return lambda content: preview("train.py", write("runs.csv", content), {})


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",,\n,,,,\n\n"),
        PLAIN.replace("0.001", "1.00E-03").replace("01022500", '="01022500"'),
        PLAIN.replace("0.001", '"0,001"').replace("1.5", '"1,5"'),
        PLAIN.replace("lr,batch_size", "LR,Batch Size"),
        "Runs,,\n,,\n" + PLAIN,
        "Runs, March\n# by hand\n" + PLAIN,
        ",lr,batch_size,basin\n0,0.001,64,01022500\n1,1.5,128,café\n",
        PLAIN + PLAIN.splitlines()[0],
        GERMAN,
        "sep=;\n" + GERMAN,
        "Runs, March;;\n" + GERMAN,
    ],
)
def test_a_table_gives_the_same_rows_however_it_was_saved(table, content):
    rows = [{k.replace("-", "_"): v for k, v in row.items()} for row in configs(table(content))]
    assert same(rows, ROWS)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("lr\n0,5\n0,25", [{"lr": 0.5}, {"lr": 0.25}]),
        ("Runs\nlr\n1", [{"lr": 1}]),
        ("lr,width\n1,\n,2", [{"lr": 1}, {"width": 2}]),
        ('width,basin\n"[1,2]","a, b"', [{"width": [1, 2], "basin": "a, b"}]),
        (
            "width,basin\nwide,a\nnull,'1'",
            [{"width": "wide", "basin": "a"}, {"width": None, "basin": "1"}],
        ),
        ("lr;width\n0,5;1,250", [{"lr": 0.5, "width": 1.25}]),
        ("Seed,lr\n3,1\n4,1", [{"lr": 1}]),
    ],
)
def test_cells(table, content, expected):
    assert same(configs(table(content)), expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("1,2\n3,4", "no header"),
        ("lr,width", "no rows"),
        ("lr,LR\n1,2", "line 1: 'lr' is in the header twice"),
        ("lr,width\n1,2\n0,5,3", "line 3: .*does not fit"),
        ("lr,width\n1,2\n3", "line 3: .*does not fit"),
        ("lr,width\n1,2\nTotal,2", "line 3: .*footer"),
        ('lr,basin\n1,"a\n2,b', "line 2: a quote"),
        ("lr;width\n1;1,000", "line 2, 'width': 1,000 could be"),
        ("lr;width\n0,5;1.000", "line 2, 'width': 1.000 could be"),
        ('lr,width\n1,"64,64"', "line 2, 'width': 64,64 could be"),
        ("lr,width\n5%,1", "line 2, 'lr': 5% is a spreadsheet's"),
        ("lr,width\n1,1 000", "line 2, 'width': 1 000 is a spreadsheet's"),
        ("lr,width\n#DIV/0!,1", "line 2, 'lr': #DIV/0! is a spreadsheet's"),
        ("lr,width\n1,2\n2,N/A", "line 3: 'width' holds numbers"),
        ("lr,width\nrange(3),1", "one configuration"),
        ("Learning rate,Layer width\nlow,wide", "line 1: this is not a header"),
        (b"PK\3\4\0\0", "not plain text"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(table, content, cause):
    with pytest.raises(InvalidSweep, match=cause):
        table(content)


def test_text_among_numbers_gets_a_warning(table):
    assert "line 3: 'width' holds numbers, but 6A" in notes(table("width\n64\n6A"), "warning")


def test_axes_beside_a_table_are_crossed_with_its_rows(write):
    write("runs.csv", "lr,width\n1,2\n3,4")
    found = preview("train.py", {"basin": "a", "width": 9}, {"grid": "runs.csv"})
    assert configs(found) == [{"lr": lr, "width": 9, "basin": "a"} for lr in (1, 3)]


def test_a_byte_that_windows_1252_lacks_spoils_no_other_cell(table):
    found = table(b"basin\ncaf\xe9\nx\x81\n")
    assert [trial.params["basin"] for trial in found.trials] == ["café", "x\x81"]
    assert any("is read as Latin-1" in note.text for note in found.plan.notes)


def test_an_empty_table_is_refused_with_no_other_message(table, caplog):
    with pytest.raises(InvalidSweep, match="has no header"):
        table(b"")
    assert not caplog.records
