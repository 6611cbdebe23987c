"""Files as people save them give the clean file's result, or one line that says what to do."""

import csv
import gzip
import json
import signal
import subprocess
import time

import pandas as pd
import pyarrow as pa
import pytest

HEADER = ["city", "amount", "day", "n"]
ROWS = [
    [["Zürich", "Oslo", "Lima"][i % 3], f"{i * 137.25:.2f}", f"2024-01-{i % 28 + 1:02}", str(i % 7)]
    for i in range(60)
]


def text(rows=ROWS, header=HEADER, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in [header, *rows] if row)


def changed(column, change):
    return [[change(cell) if c == column else cell for c, cell in enumerate(row)] for row in ROWS]


def quoted(cell):
    return f'"{cell}"'


def json_lines():
    rows = [dict(zip(HEADER, [r[0], float(r[1]), r[2], int(r[3])], strict=True)) for r in ROWS]
    rows[1] = dict(reversed(rows[1].items()))
    return "\r\n".join(map(json.dumps, rows))


CLEAN = text()
THOUSANDS = changed(1, lambda cell: f"{float(cell):,.2f}")
GERMAN = changed(1, lambda cell: f"{float(cell):_.2f}".replace(".", ",").replace("_", "."))
DAY_FIRST = changed(2, lambda cell: "/".join(reversed(cell.split("-"))))


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def columns(cli, save):
    def read(content, *options):
        return {c["name"]: c for c in cli.json("inspect", save(content), *options)["columns"]}

    return read


SAME = {
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "spaces": text(separator="   ", end=" \n"),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 9).replace("\nO", "\rO"),
    "no last end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + text(cell=quoted),
    "padded": text(cell=lambda cell: f"  {cell} "),
    "padded quotes": text(separator=" , ", cell=quoted),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n \n", 5),
    "trailing separator": text(end=",\n"),
    "trailing separator on rows": ",".join(HEADER) + "\n" + text(header=None, end=",\n"),
    "row numbers": text([[i, *row] for i, row in enumerate(ROWS)], ["", *HEADER]),
    "decomposed": CLEAN.replace("ü", "u\u0308", 7),
    "sep=": "sep=;\n" + text(separator=";"),
    "thousands": text(THOUSANDS, cell=quoted),
    "currency": text(changed(1, "${}".format)),
    "gzip in two members": gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "JSON Lines": json_lines(),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_give_the_clean_result(columns, form):
    clean = columns(CLEAN)
    assert [c["type"] for c in clean.values()] == ["category", "number", "time", "number"]
    assert clean["amount"]["max"] == 59 * 137.25
    assert columns(SAME[form]) == clean


SETTLED = {
    "title": ("Sales report\n\n" + CLEAN, "--skip", "2"),
    "metadata": ("# by,me\n# on,Monday\n" + CLEAN, "--skip", "2"),
    "padded title": ("Sales report,,,\n" + CLEAN, "--skip", "1"),
    "decimal comma": (text(GERMAN, separator=";"), "--decimal", ","),
    "day first": (text(DAY_FIRST), "--date-format", "%d/%m/%Y"),
    "latin-1": (CLEAN.encode("latin-1"), "--encoding", "latin1"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding", "utf-16"),
}


@pytest.mark.parametrize("form", SETTLED)
def test_the_message_names_the_option_that_settles_it(cli, save, columns, form):
    content, option, value = SETTLED[form]
    assert option in cli.error("inspect", save(content))
    assert columns(content, option, value) == columns(CLEAN)


REFUSED = {
    "empty": ("", "table.csv is empty"),
    "blank": ("\n \n", "table.csv is empty"),
    "header alone": ("a,b\n", "table.csv has no rows"),
    "short row": (CLEAN + "Oslo,1\n", "line 62: the row has 2 cells, but the header has 4"),
    "long row": (CLEAN + "Oslo,1,000,2024-01-01,\n", "line 62: the row has 5 cells"),
    "no header": (text(header=None), "add --no-header"),
    "units": (text([["", "EUR", "", ""], *ROWS]), "line 2, column 'amount': 'EUR' is not a number"),
    "totals": (CLEAN + "Total,242932.5,,174\n", "line 62: the last row is a row of totals"),
    "cut in quotes": (CLEAN + 'Oslo,1,2024-01-01,"3', "line 62: the file ends inside quotes"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    "cut zstd": (SAME["zstd"][:-9], "cut short"),
    "same name twice": (text(header=["city", "n", "day", "n"]), "2 columns named 'n'"),
    "cut JSON": (json_lines()[:-9], "line 60: the JSON ends"),
    "JSON array": ('[{"a": 1}]', "one object a line"),
    "JSON key twice": ('{"a": 1, "a": 2}', "line 1: the key 'a' comes twice"),
    "half a character": ('{"a": "\\ud83d"}', "line 1: the JSON has"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_faults_are_named(cli, save, fault):
    content, words = REFUSED[fault]
    assert words in cli.error("inspect", save(content))


def test_a_row_has_a_limit(cli, save):
    path = save("a,b\n1,2\n" + "x" * (70 << 20))
    assert "line 3: the row is longer than 32 MB" in cli.error("inspect", path)


def test_an_unknown_column_gets_a_suggestion(cli, save):
    message = cli.error("inspect", save(CLEAN), "--type", "amont=text")
    assert "table.csv has no column 'amont'; did you mean 'amount'?" in message


@pytest.mark.parametrize("through", ["file", "gzip", "pipe"])
def test_types_come_from_the_whole_column(cli, save, through):
    rows = [[i % 90 + 100, i % 50, "", i] for i in range(30_000)]
    rows += [[f"K{i % 9}", "007", "2024-05-06", ""] for i in range(40_000)]
    content = text(rows, ["area", "code", "late", "early"])
    if through == "pipe":
        result = cli.json("inspect", "-", input=content)
    else:
        packed = gzip.compress(content.encode(), 1)
        result = cli.json("inspect", save(content if through == "file" else packed))
    assert [(c["type"], c.get("levels"), c["missing"]) for c in result["columns"]] == [
        ("category", 99, 0),
        ("category", 51, 0),
        ("time", None, 30_000),
        ("number", None, 40_000),
    ]


def test_one_odd_cell_is_an_error_wherever_it_is(cli, save, columns):
    content = "x,y\n" + "1.5,a\n" * 100_000 + "n.a.,b\n2.5,a\n"
    assert "line 100002, column 'x': 'n.a.' is not a number" in cli.error("inspect", save(content))
    assert columns(content, "--missing", "n.a.")["x"]["missing"] == 1
    assert columns(content, "--type", "X=category")["x"]["levels"] == 3


def test_words_among_numbers_are_never_passed_over(cli, save):
    amounts = "x\n" + "".join(f"{i}.5\n{i}.25\nunknown\n" for i in range(200))
    assert "add --missing 'unknown'" in cli.error("inspect", save(amounts))
    result = cli.json("inspect", save("doors\n" + "2\n3\n4\n5more\n" * 50))
    assert result["columns"][0]["levels"] == 4
    assert [finding["kind"] for finding in result["findings"]] == ["mixed_column"]


def test_levels_that_look_alike_are_reported(cli, save):
    result = cli.json("inspect", save("sex\nMale\nnot said\nnot\xa0said\nMALE\n"))
    assert result["columns"][0]["levels"] == 3
    assert "both 'Male' and 'MALE'" in result["findings"][0]["message"]


def test_na_is_namibia_only_among_codes(columns):
    content = "country,colour\nNA,NA\nDE,red\nZA,blue\n,?\n"
    assert [(c["levels"], c["missing"]) for c in columns(content).values()] == [(3, 1), (2, 2)]
    assert columns(content, "--missing", "NA")["country"]["missing"] == 2


def test_long_ids_keep_their_digits(columns):
    found = columns("id\n1234567890123456789\n1234567890123456790\n")["id"]["commonest"]
    assert [level["level"] for level in found] == ["1234567890123456789", "1234567890123456790"]


def test_json_keys_may_come_late_and_strings_are_unescaped(columns):
    late = {"b": 'a"\\\n\U0001f600é', "c": [1, {"d": "]"}], "a": None}
    found = columns('{"a": 1}\n' * 30_000 + json.dumps(late))
    assert found["a"]["missing"] == 1
    assert found["b"]["commonest"] == [{"level": late["b"], "rows": 1}]
    assert json.loads(found["c"]["commonest"][0]["level"]) == late["c"]


def test_a_cell_may_be_longer_than_a_chunk(cli, save):
    content = 'a,b\n1,"' + "x,\n" * 200_000 + '"\n2,"stray\n' + "3,z\n" * 100_000
    assert cli.json("inspect", save(content))["rows"] == 100_002


def test_ctrl_c_ends_a_read_from_an_idle_pipe(cli):
    with subprocess.Popen([cli.path, "inspect", "-"], stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the command is reading by the time this returns.
        process.stdin.write(b"a,b\n" + b"1,2\n" * 300_000)
        process.stdin.flush()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


PUBLIC = {
    "churn/Telco-Customer-Churn.csv": ([], {}),
    "bank/bank-full.csv": ([], {"sep": ";"}),
    "adult/adult.data": (["--no-header"], {"header": None}),
    "adult/adult.test": (["--no-header", "--skip", "1"], {"header": None, "skiprows": 1}),
    "spam/SMSSpamCollection": (
        ["--no-header"],
        {"header": None, "sep": "\t", "quoting": csv.QUOTE_NONE},
    ),
    "nist/Filip.dat": (
        ["--no-header", "--skip", "60"],
        {"header": None, "skiprows": 60, "sep": r"\s+"},
    ),
    "multiclass/dermatology.data": ([], {}),
    "regression/housing.csv": ([], {}),
    "fraud/creditcard_sample.csv": ([], {}),
    "time/dash-stock-ticker-demo.csv": ([], {"index_col": 0}),
    "large/flights.csv.gz": ([], {}),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_files_read_as_in_pandas(cli, public_data, name):
    options, keywords = PUBLIC[name]
    frame = pd.read_csv(
        public_data / name,
        na_values=["?"],
        skipinitialspace=True,
        **keywords,
    )
    result = cli.json("inspect", public_data / name, *options)
    assert result["rows"] == len(frame)
    for column, (_, values) in zip(result["columns"], frame.items(), strict=True):
        assert column["missing"] == values.isna().sum()
        assert (column["type"] == "number") == pd.api.types.is_numeric_dtype(values)
        if column["type"] == "number":
            assert (column["min"], column["max"]) == pytest.approx(
                (values.min(), values.max()), rel=1e-15
            )
            assert column["mean"] == pytest.approx(values.mean(), rel=1e-9)
        elif column["type"] == "category":
            assert column["levels"] == values.nunique()


def test_csv_spectrum(cli, public_data):
    paths = sorted((public_data / "csv-spectrum" / "csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        rows = json.loads((path.parent.parent / "json" / f"{path.stem}.json").read_text())
        types = [f"--type={name}=category" for name in rows[0]]
        for column in cli.json("inspect", path, *types)["columns"]:
            cells = [row[column["name"]] for row in rows]
            assert [c["level"] for c in column.get("commonest", [])] == list(filter(None, cells))


def test_a_level_with_an_exponent_is_its_number_but_a_code_is_not(cli, save):
    data = save("k\n1e-05\n0.00001\n1.5E+20\n1.5e+20\n12e3\n12000\n")
    rows = cli.rows("split", data, "--group=k", "--folds=4")
    folds = [row["fold"] for row in rows]
    assert (folds[0], folds[2]) == (folds[1], folds[3])
    assert len(set(folds)) == 4
