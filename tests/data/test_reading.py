"""Files as people save them, read through the CLI and the API."""

import csv
import datetime
import gzip
import io
import json
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlte
from sqlte import SqlteError
from sqlte.cli import main

MEANS = {"target": "y", "features": ["k"], "m": 0, "holdout": "none"}
MEAN_FLAGS = ["-t", "y", "-f", "k", "--m", "0", "--holdout", "none"]
CLEAN = "k,y\nSão Paulo,1.5\nKöln €,2000.25\nSão Paulo,2.5\nNA,4\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)
CITIES, CITY_MEANS = ["São Paulo", "Köln €", "São Paulo", "NA"], [2, 2000.25, 2, 4]


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def means(path, **keys):
    return sqlte.encode(path, **(MEANS | keys))


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["run", *arguments], input=stdin, catch_exceptions=False)


def cells(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.reader(io.StringIO(result.stdout_bytes.decode(), newline="")))


def targets(*values, delimiter=","):
    """A file in which each row is its own group, so that its encoding is its target."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("k", "y"), *enumerate(values)])
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("2000", "2.000"),
    "thousands commas": CLEAN.replace("2000.25", '"2,000.25"'),
    "BOM": CLEAN.encode("utf-8-sig"),
    "cp1252": GERMAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.rstrip(),
    "titles": "Sales\n\n# by city, in euros, net\n" + CLEAN,
    "padded titles": "sep=;\nSales, 2026;\n;\n" + GERMAN,
    "title of two lines": '"Sales\nby city",\r\n' + CLEAN.replace("\n", "\r\n"),
    "empty rows": f"{HEADER}\n\n,\n{BODY}  \n,\n",
    "spaces in the header": " k , y\n" + BODY,
    "upper case header": "K,Y\n" + BODY,
    "spaces after commas": CLEAN.replace(",", ", "),
    "title with commas above semicolons": "Sales, 2026\n" + GERMAN,
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(save, variant):
    result = means(save(VARIANTS[variant]))
    assert result.iloc[:, 0].tolist() == CITIES
    assert result.iloc[:, -1].tolist() == pytest.approx(CITY_MEANS)


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize("title", ["Sales", "Sales, 2026", "Sales, by city, 2026"])
def test_a_title_above_rows_that_all_have_commas(save, title, delimiter):
    text = f"{title}\nk;y\nOslo, NO;1,5\nKöln, DE;2,5\nOslo, NO;2,5\n".replace(";", delimiter)
    assert means(save(text))["te_k"].tolist() == [2, 2.5, 2]


def test_a_third_class_cannot_make_a_class_of_what_was_missing(save):
    model = sqlte.fit(save("k,y\na,AF\na,EU\na,NA\n"), target="y", features=["k"])
    model = model.update(save("k,y\na,AF\n"))
    with pytest.raises(SqlteError, match="'NA' in the target 'y' as missing"):
        model.update(save("k,y\na,AS\n"))
    model = sqlte.fit(save("k,y\na,AF\na,EU\n"), target="y", features=["k"]).update(save("k,y\na,AS\na,NA\n"))
    assert model.table("k")["class"].tolist() == ["AF", "AS", "EU", "NA"]


@pytest.mark.parametrize("variant", ["clean", "UTF-16", "gzip"])
def test_standard_input(variant):
    rows = cells(run("-", *MEAN_FLAGS, stdin=VARIANTS[variant]))
    assert [(k, float(mean)) for k, _, mean in rows[1:]] == list(zip(CITIES, CITY_MEANS, strict=True))


@pytest.mark.parametrize(
    ("content", "flags", "row"),
    [
        ("k,y\nМосква,1\n".encode("cp1251"), ["--encoding", "cp1251"], ["Москва", "1", "1.0"]),
        ("k:y\na,b:1\n", ["--delimiter", ":"], ["a,b", "1", "1.0"]),
        ("k\ty\na\t1\n", ["--delimiter", "\\t"], ["a", "1", "1.0"]),
        ('from,to\n"odd\nk,y\na,1\n', ["--skip", "2"], ["a", "1", "1.0"]),
        ('k,y\na,"1,234"\n', ["--decimal", "."], ["a", "1,234", "1234.0"]),
        ('k,y\na,"1,234"\n', ["--decimal", ","], ["a", "1,234", "1.234"]),
    ],
)
def test_flags_override(save, content, flags, row):
    assert cells(run(save(content), *MEAN_FLAGS, *flags))[1:] == [row]


@pytest.mark.parametrize(
    "option",
    [
        *({name: 5} for name in ("encoding", "delimiter", "decimal", "date_format", "sheet")),
        *({"encoding": name} for name in ("klingon", "hex")),
        *({"skip": lines} for lines in (-1, "2", True)),
        {"delimiter": ";;"},
        {"decimal": "x"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(save, option):
    with pytest.raises(SqlteError, match=f"--{next(iter(option))} must be".replace("_", "-")):
        means(save(CLEAN), **option)


@pytest.mark.parametrize(
    "pair",
    [
        ("NA", "null"),
        ("00501", "501"),
        ("1.10", "1.1"),
        ("1", "1.00"),
        ("0.0", "-0.0"),
        ("98765432109876543210", "98765432109876543211"),
        ("yes", "Yes"),
        ("2026-01-02", "2026-1-2"),
        ("a", "a "),
    ],
)
def test_categories_stay_apart(save, pair):
    csv_file = save(f"k,y\n{pair[0]},1\n{pair[1]},3\n")
    json_file = save("".join(json.dumps({"k": k, "y": 1 + 2 * i}) + "\n" for i, k in enumerate(pair)), "d.jsonl")
    for path in (csv_file, json_file):
        assert means(path)[["k", "te_k"]].to_numpy().tolist() == [[pair[0], 1], [pair[1], 3]]


def test_odd_values_far_down_a_file(save):
    rows = b"k,y\n" + b"501,1\n" * 150_000 + b"00501,2.5\n"
    assert means(save(rows)).iloc[-2:].to_numpy().tolist() == [["501", 1, 1], ["00501", 2.5, 2.5]]
    result = means(save(rows + "é,7\n".encode("cp1252")), holdout="kfold")
    assert (len(result), result["k"].iloc[-1]) == (150_002, "é")


def test_late_and_long_values_in_json_lines(save):
    lines = '{"k": 1, "y": 1, "id": 1}\n' * 30_000
    lines += '{"k": "x", "y": 2.5, "id": 98765432109876543210, "late": {"d": "01-02-03"}}\n'
    last = means(save(lines, "data.jsonl")).iloc[-1]
    assert last[["k", "id", "te_k"]].tolist() == ["x", "98765432109876543210", 2.5]
    assert json.loads(last["late"]) == {"d": "01-02-03"}


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "null", "NULL", ".", "-", "NaN", " ? "])
def test_marks_in_a_numeric_target_are_missing(save, mark):
    assert means(save(f"k,y\na,1\na,{mark}\na,4\n"))["te_k"].tolist() == [2.5] * 3


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1\xa0234,5", "−2"], [1234.5, -2]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["86%", "5%"], [86, 5]),
        (["TRUE", "false"], [1, 0]),
    ],
)
def test_notations_of_a_target(save, written, numbers):
    assert means(save(targets(*written)))["te_k"].tolist() == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (targets("5", "1,234"), r"'1,234' in row 2 .* 1234.0 or 1.234. Give --decimal"),
        (targets("5", "1.234", delimiter=";"), r"'1.234' in row 2 .*--decimal"),
        (targets("1", "2", "about 3"), r"'y' should hold numbers.*'about 3' in row 3"),
        (targets("$1", "€2"), r"'€2' in row 2"),
        (targets("1.5 kg", "2.5 kg"), r"'1.5 kg' in row 1"),
        ("k,y\na,1\nb,2\nTotal,3\n", r"total of 'y' is in row 3"),
        ('k,y\n"a\nb",1\n\nc\nd,2\n', r"Line 5 .* 2 cells, like the header, but has 1"),
        ("Title\nk,y\na,1\nb,2,3\nc,4\n", r"Line 4 .* but has 3"),
        ('k,y\na,1\n"b,2\nc,3\n', r"Line 3 .* quote"),
        ("k,y\nKöln,1\nMünchen,1\n".encode() + b"\xff,2\n", r"mixes encodings"),
        ("k,y\nМосква,1\nКазань,2\n".encode("cp1251"), r"--encoding cp1251"),
        ("k;y\na|b;1,5\nc;2,5;3\nd;1\n", r"Line 3 .* but has 3"),
        (("k,y\n" + "Köln,1\n" * 9000).encode() + b"\xff,2\n", r"Line 9002 .*--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], r"cut short"),
        (b"PAR1\x15 and no more", r"Cannot read"),
        ('{"k": "a", "y": 1}\n{"k": \n{"k": "a", "y": 1}\n', r"Line 2 .* JSON"),
        ('{"k": "a", "y": 1}\n{"K": "b", "y": 1}\n', r"letter case"),
        ("k,y,sqlte_row\na,1,2\n", r"'sqlte_row'"),
        ("", r"is empty"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_what_cannot_be_read_is_refused_with_its_place(save, content, message):
    with pytest.raises(SqlteError, match=message):
        means(save(content))


def test_a_guessed_code_page_is_reported(save, caplog):
    assert means(save(VARIANTS["cp1252"]))["k"].tolist() == CITIES
    assert "give --encoding" in caplog.text


def test_a_weight_must_be_a_number(save):
    with pytest.raises(SqlteError, match=r"'w' should hold numbers.*'heavy' in row 2"):
        means(save("k,y,w\na,1,1\na,2,heavy\n"), weight="w")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S+01:00",
        "%d.%m.%Y",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
    ],
)
def test_notations_of_a_time(save, form):
    days = [datetime.datetime(2026, 2, 1), datetime.datetime(2025, 12, 25), datetime.datetime(2026, 1, 3)]
    path = save("k,y,t\n" + "".join(f'a,{y},"{day:{form}}"\n' for y, day in zip([9, 2, 4], days, strict=True)))
    past = means(path, holdout="time", time="t")["te_k"]
    assert past.fillna(-1).tolist() == [3, -1, 2]


def test_ambiguous_dates_need_a_format(save):
    path = save("k,y,t\na,1,03/04/2026\na,3,04/03/2026\n")
    with pytest.raises(SqlteError, match=r"'03/04/2026' .* 2026-04-03 or 2026-03-04. Give --date-format"):
        means(path, holdout="time", time="t")
    for form, past in [("%d/%m/%Y", [3, -1]), ("%m/%d/%Y", [-1, 1])]:
        assert means(path, holdout="time", time="t", date_format=form)["te_k"].fillna(-1).tolist() == past


def test_derive_sees_natural_types(save):
    path = save("t;zip;x\n2026-01-01 07:30;00501;1,5\n2026-01-02 07:00;00599;2,5\n2026-01-02 08:00;00501;5\n")
    result = means(path, derive={"k": "hour(t) || left(zip, 3)", "y": "2 * x"})
    assert result["te_k"].tolist() == [4, 4, 10]


def test_a_csv_takes_the_types_of_the_fit(save):
    numbers = sqlte.fit(pd.DataFrame({"k": [1, 2], "y": [10, 30]}), target="y", features=["k"], m=0)
    assert numbers.transform(save("k\n1.0\n2\n1.5\n"))["te_k"].tolist() == [10, 30, 20]
    with pytest.raises(SqlteError, match=r"'k' should hold BIGINT .*VARCHAR.*'two' in row 2"):
        numbers.transform(save("k\n1\ntwo\n"))
    codes = sqlte.fit(save("k,y\n00501,10\n501,30\n"), target="y", features=["k"], m=0)
    assert codes.transform(save("k\n501\n", "new.csv"))["te_k"].tolist() == [30]


def test_a_row_of_missing_features_is_a_row(save):
    model = sqlte.fit(save("a,b,y\nx,x,1\n,,5\n"), target="y", features=["a", "b"], m=0)
    assert model.transform(save("a,b\n,\nx,x\n", "new.csv"))["te_a"].tolist() == [5, 1]


def test_csv_to_csv_keeps_the_text_of_cells(save):
    rows = [["k", "y", "t", "x"], ["007", "1.50", "2026-1-2", "1e3"], ["NA", "n/a", "2026-01-03", ' a,"b"\n']]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    result = cells(run(save(text.getvalue()), "-t", "y", "-f", "k", "--m", "1", "--time", "t"))
    assert [row[:-1] for row in result] == rows


def test_other_outputs_get_natural_types_where_nothing_is_lost(save):
    columns = {
        "k": ("a", "b", "VARCHAR"),
        "y": ("1", "2.5", "DOUBLE"),
        "count": ("1", "NA", "BIGINT"),
        "price": ("1.50", "2.25", "DOUBLE"),
        "day": ("2026-01-02", "", "DATE"),
        "zip": ("00501", "10001", "VARCHAR"),
        "id": ("98765432109876543210", "1", "VARCHAR"),
        "version": ("1.1", "1.10", "VARCHAR"),
        "country": ("NA", "NA", "VARCHAR"),
        "vague": ("03/04/2026", "04/03/2026", "VARCHAR"),
    }
    first, second, types = zip(*columns.values(), strict=True)
    path = save("\n".join(map(",".join, [columns, first, second])))
    assert run(path, *MEAN_FLAGS, "-o", path + ".parquet").exit_code == 0
    assert tuple(map(str, duckdb.read_parquet(path + ".parquet").types[:-1])) == types


def test_names_are_made_unique(save):
    result = means(save(',k,y,Y,y_1,"a\nb",rowid\r\n0,a,1,2,3,4,5\r\n'))
    assert list(result) == ["column_1", "k", "y", "Y_2", "y_1", "a\nb", "rowid", "te_k"]
    assert result.iloc[0].tolist() == [0, "a", 1, 2, 3, 4, 5, 1]


@pytest.mark.parametrize("name", ["a b.csv", "it's.csv", 'a"b.csv', "a[1].csv", "k=z/{{ a }}.csv", "日本.csv"])
def test_odd_paths(save, name):
    save("k,y\ndecoy,0\n", "a1.csv")
    assert means(save(CLEAN, name))["k"].tolist() == CITIES
    parquet = save(pd.DataFrame({"k": CITIES, "y": 1, "t": "soon"}).to_parquet(), name + ".parquet")
    with pytest.raises(SqlteError, match=r"'soon' in row 1 of .*parquet"):
        means(parquet, holdout="time", time="t")


@pytest.mark.parametrize("extension", ["csv", "parquet", "feather", "jsonl", "xlsx"])
def test_every_form_of_a_table_gets_the_same_folds(tmp_path, extension):
    frame = pd.DataFrame({"k": [f"g{i % 7}" for i in range(90)], "y": [i * i % 13 + 0.5 for i in range(90)]})
    for name, part in {"c": frame[50:], "a": frame[:20], "b": frame[20:50][["y", "k"]]}.items():
        (tmp_path / f"part={name}").mkdir()
        path = tmp_path / f"part={name}" / f"rows.{extension}"
        if extension == "jsonl":
            part.to_json(path, orient="records", lines=True)
        elif extension == "feather":
            part.to_feather(path)
        else:
            getattr(part, "to_" + extension.replace("xlsx", "excel"))(path, index=False)
    result = sqlte.encode(str(tmp_path / "*" / f"*.{extension}"), target="y", features=["k"])
    pd.testing.assert_frame_equal(result, sqlte.encode(frame, target="y", features=["k"]), check_dtype=False)


def test_parquet_with_a_column_named_like_duckdbs_own(tmp_path):
    frame = pd.DataFrame({"k": ["a"] * 20, "y": range(20), "file_row_number": 7})
    frame.to_parquet(tmp_path / "data.parquet")
    result = sqlte.encode(str(tmp_path / "data.parquet"), target="y", features=["k"], m=1)
    assert result["te_k"].tolist() == pytest.approx(sqlte.encode(frame, target="y", features=["k"], m=1)["te_k"])


def test_errors_in_a_glob_name_the_file(save, tmp_path):
    save("k,y\na,1\n,\na,2\n", "1.csv")
    save("k,y\na,1\na,oops\n", "2.csv")
    with pytest.raises(SqlteError, match=r"'oops' in row 2 of .*2\.csv"):
        means(str(tmp_path / "*.csv"))
    save("k,z\na,1\n", "3.csv")
    with pytest.raises(SqlteError, match=r"3\.csv have different columns"):
        means(str(tmp_path / "*.csv"))
    with pytest.raises(SqlteError, match="No file matches"):
        means(str(tmp_path / "*.tsv"))


def test_excel(tmp_path):
    table = [["Sales"], [], ["k", "y"], ["00501", 1], [501, 2.5], [], ["2026-01-02", "n/a"], [501, "3.5"]]
    path = workbook(tmp_path / "book.xlsx", cover=[["Report"]], notes=[["k", "y"], ["first", 9]], sales=table)
    assert means(path)["k"].tolist() == ["first"]
    result = means(path, sheet="sales")
    assert result["k"].tolist() == ["00501", "501", "2026-01-02", "501"]
    assert result["te_k"].tolist() == pytest.approx([1, 3, 7 / 3, 3])
    with pytest.raises(SqlteError, match=r"--sheet one of \['cover', 'notes', 'sales'\]"):
        means(path, sheet="costs")


TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6) | st.sampled_from(
    ["'); DROP TABLE t; --", "{{ 1 }}", '"', "a;b", "\r\n", "#", "NA", "007", "1e3", "\\"]
)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(TEXTS, min_size=1, max_size=5, unique=True), st.sampled_from(",;\t"))
def test_any_text_survives_as_a_category(texts, delimiter):
    rows = [[text, str(i)] for i, text in enumerate(texts)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["k", "y"], *rows])
    result = cells(run("-", *MEAN_FLAGS, stdin=file.getvalue().encode()))
    assert result[1:] == [[text, y, f"{y}.0"] for text, y in rows]


INCOME = "Verfügbares Einkommen der privaten Haushalte 2014 (€ je Einwohner)"


@pytest.mark.parametrize(
    ("name", "rows", "target", "feature", "group", "mean"),
    [
        ("btw17_strukturdaten", 316, INCOME, "Land", "Bayern", 22924.319149),
        ("kerg2", 1000, "Prozent", "Gruppenname", "SPD", 27.370726),
        ("worldbank_life_expectancy", 264, "2017", "Indicator Code", "SP.DYN.LE00.IN", 72.320610),
        ("worldbank_life_expectancy", 264, "2017", "Country Code", "NAM", 63.021),
        ("navaids", 6000, "frequency_khz", "iso_country", "NA", 28664.416667),
        ("countries", 249, "id", "continent", "NA", 302742.0),
        ("biopics", 761, "year_release", "type_of_subject", "Athlete", 1991.824324),
        ("pollster-ratings", 396, "Simple Average Error", "Methodology", "Live", 5.901124),
    ],
)
def test_real_messy_files_need_no_flag(real_data, name, rows, target, feature, group, mean):
    path = real_data / "messy" / f"{name}.csv"
    header, *body = cells(run(str(path), "-t", target, "-f", feature, "--m", "0", "--holdout", "none"))
    encodings = {float(row[-1]) for row in body if row[header.index(feature)] == group}
    assert len(body) == rows
    assert list(encodings) == pytest.approx([mean], abs=1e-6)


SALES = pd.DataFrame({"k": [f"g{i % 3}" for i in range(30)], "y": [i * i % 13 + 0.5 for i in range(30)]})


@pytest.mark.parametrize("name", ["a.csv.zip", "a.csv.bz2", "a.csv.xz", "a.csv.zst", "a.jsonl.zip"])
def test_what_pandas_compresses(tmp_path, name):
    path = tmp_path / name
    if name.endswith("zst"):  # pandas would need one more package
        with pa.output_stream(path, compression="zstd") as stream:
            stream.write(SALES.to_csv().encode())
    else:
        SALES.to_csv(path) if "csv" in name else SALES.to_json(path, orient="records", lines=True)
    assert means(path)["te_k"].tolist() == pytest.approx(means(SALES)["te_k"])
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SqlteError, match=r"cut short|Truncated"):
        means(path)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.json", SALES.to_json, "object of columns.*orient='records'"),
        ("a.json", lambda path: SALES.to_json(path, orient="split", indent=2), "object of columns"),
        ("a.pkl", SALES.to_pickle, "is a pickle"),
        ("a.csv.tar.gz", SALES.to_csv, "is a tar archive"),
        ("a.dta", SALES.to_stata, "is Stata's"),
        ("a.html", SALES.to_html, "is XML or HTML"),
        ("a.duckdb", lambda path: duckdb.connect(path).close(), "is a database"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(SqlteError, match=message):
        means(tmp_path / name)


def test_an_archive_of_several_files_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("train.csv", CLEAN)
        archive.writestr("test.csv", CLEAN)
    with pytest.raises(SqlteError, match="holds 2 files"):
        means(tmp_path / "both.zip")


def test_a_folder_of_parquet_has_its_partition_columns(tmp_path):
    rows = pd.DataFrame({"k": ["a/b c", "00501", "501", None], "year": [2025, 2026, 2026, 2025], "y": [1, 2, 4, 8]})
    folder = tmp_path / "y=99" / "sales"
    rows.to_parquet(folder, partition_cols=["year", "k"])
    (folder / "_SUCCESS").touch()
    result = means(folder, features=["k", "year"]).sort_values("y", ignore_index=True)
    pd.testing.assert_frame_equal(result, means(rows, features=["k", "year"]), check_like=True, check_dtype=False)
    assert sqlte.fit(rows, target="y", features=["year"], m=0).transform(folder)["te_year"].tolist() == [4.5, 4.5, 3, 3]
    (folder / "more.csv").write_text(CLEAN)
    with pytest.raises(SqlteError, match="not of Parquet files alone"):
        means(folder)


def test_durations_match_whatever_their_unit(tmp_path):
    rows = pd.DataFrame({"k": pd.to_timedelta([1, 2], unit="D"), "y": [1, 9]})
    for unit in ("s", "ms", "us", "ns"):
        rows.astype({"k": f"timedelta64[{unit}]"}).to_parquet(tmp_path / f"{unit}.parquet")
    model = sqlte.fit(tmp_path / "ns.parquet", target="y", features=["k"], m=0)
    assert model.transform(tmp_path / "*.parquet")["te_k"].tolist() == [1, 9] * 4
    assert model.transform(rows)["te_k"].tolist() == [1, 9]
    counts = sqlte.fit(rows.assign(k=[86_400_000, 172_800_000]), target="y", features=["k"], m=0)
    assert counts.transform(tmp_path / "ms.parquet")["te_k"].tolist() == [1, 9]


TWINS = [("1", "1.0"), ("True", "true"), ("FALSE", "False"), ("2026-01-02", "2026-01-02 00:00:00")]


@pytest.mark.parametrize("neighbour", ["", "NA,9\n"])
@pytest.mark.parametrize(("one", "other"), TWINS)
def test_two_spellings_are_one_category(save, one, other, neighbour):
    result = means(save(f"k,y\n{one},1\n{other},3\n{neighbour}"))
    assert result[["k", "te_k"]][:2].to_numpy().tolist() == [[one, 2], [other, 2]]

    first = sqlte.fit(save(f"k,y\n{one},1\n", "1.tsv"), target="y", features=["k"], m=0)
    later = save(f"k,y\n{other},3\n{neighbour}", "2.tsv")
    for model in (first.update(later), sqlte.fit(later.replace("2.tsv", "*.tsv"), first.spec)):
        assert sorted(model.table("k")["mean"]) == [2, 9][: 1 + bool(neighbour)]
        assert model.transform(later)["te_k"][0] == 2


@pytest.mark.parametrize(
    ("values", "shares"),
    [
        (["yes", "no", "NA", "None", "?"], [1 / 2]),
        (["stayed", "left", " n/a"], [1 / 2]),
        (["High", "Low", "None"], [1 / 3] * 3),
        (["AF", "AS", "EU", "NA"], [1 / 4] * 4),
    ],
)
def test_marks_beside_two_classes_are_missing(save, values, shares):
    result = means(save("k,y\n" + "".join(f"NA,{value}\n" for value in values)))
    assert result.iloc[0, 2:].tolist() == pytest.approx(shares)
    assert result["k"].tolist() == ["NA"] * len(values)


@pytest.mark.parametrize(("named", "share"), [("yes", 1 / 2), ("NA", 1 / 3)])
def test_a_mark_is_a_class_only_if_it_is_named(save, named, share):
    assert means(save("k,y\na,yes\na,no\na,NA\n"), classes=[named]).iloc[0, -1] == pytest.approx(share)


@pytest.mark.parametrize("begin", ["", "BEGIN;"])
def test_a_users_connection_changes_no_result_and_is_left_as_it_was(save, begin):
    rows = "".join(f"{'aA'[i % 2]},{i * i % 13},2026-01-01 {i % 24:02}:00:00+00\n" for i in range(60))
    path = save("k,y,t\r\n" + rows)  # mixed line ends make the first attempt at reading fail
    spec = {"target": "y", "features": ["k", "hour"], "derive": {"hour": "hour(t)"}}
    con = duckdb.connect()
    con.execute("SET preserve_insertion_order = false; SET default_collation = 'nocase'; SET TimeZone = 'Asia/Tokyo'")
    settings = con.sql("FROM duckdb_settings()").fetchall()
    con.execute(begin + "CREATE TABLE unsaved AS SELECT 1")
    pd.testing.assert_frame_equal(sqlte.encode(path, spec, db=con), sqlte.encode(path, spec), check_dtype=False)
    with pytest.raises(SqlteError, match="Line 2"):
        means(save('{"k": "a", "y": 1}\n{"k": \n', "broken.jsonl"), db=con)
    assert con.sql("SHOW TABLES").fetchall() == [("unsaved",)]
    assert con.sql("FROM duckdb_settings()").fetchall() == settings
