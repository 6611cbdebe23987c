"""Every form of a table gives the same answer, and rows come back in every form."""

import gc
import tracemalloc

import duckdb
import holdback
import numpy as np
import pandas as pd
import polars
import pyarrow
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::holdback.HoldbackWarning")


def in_batches(frame):
    return pyarrow.Table.from_batches(pyarrow.table(frame).to_batches(97))


def written(frame, path):
    frame.to_csv(path, index=False) if path.suffix else frame.to_parquet(
        path.with_suffix(".parquet")
    )
    return path if path.suffix else path.with_suffix(".parquet")


def in_folder(frame, folder):
    frame[:250].to_parquet(folder / "part-0.parquet")
    frame[250:].to_parquet(folder / "part-1.parquet")
    return folder


FORMS = {
    "objects": lambda frame, _: frame.astype(object),
    "nullable": lambda frame, _: frame.convert_dtypes(),
    "arrow-backed": lambda frame, _: in_batches(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "categorical": lambda frame, _: frame.astype({"plan": "category", "churn": "category"}),
    "indexed": lambda frame, _: frame.set_axis([f"id{i}" for i in frame.index]),
    "sliced": lambda frame, _: pd.concat([frame[:3], frame]).iloc[3:],
    "zoned": lambda f, _: f.assign(
        joined=f.joined.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "arrays": lambda frame, _: {name: np.asarray(values) for name, values in frame.items()},
    "lists": lambda frame, _: frame.to_dict("list"),
    "records": lambda frame, _: frame.to_dict("records"),
    "structured": lambda frame, _: frame.to_records(index=False),
    "pyarrow": lambda frame, _: in_batches(frame),
    "reader": lambda frame, _: in_batches(frame).to_reader(),
    "polars": lambda frame, _: polars.from_pandas(frame),
    "duckdb": lambda frame, _: duckdb.connect().from_df(frame),
    "csv": lambda frame, folder: written(frame, folder / "data.csv"),
    "parquet": lambda frame, folder: written(frame, folder / "data"),
    "parquet folder": in_folder,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_trains_and_scores_alike(customers, churn_model, tmp_path, form):
    expected = churn_model.score(customers)
    np.testing.assert_array_equal(churn_model.score(FORMS[form](customers, tmp_path)), expected)
    data = FORMS[form](customers, tmp_path)
    model = holdback.train(data, label="churn", learner="forest", fit_only=True).model
    assert model.columns == churn_model.columns
    np.testing.assert_array_equal(model.score(customers), expected)


def test_values_line_up_with_a_streams_batches(customers, churn_model):
    data = in_batches(customers.drop(columns="churn"))
    model = holdback.train(data, label=customers.churn, learner="forest", fit_only=True).model
    np.testing.assert_array_equal(model.score(customers), churn_model.score(customers))


@pytest.fixture(scope="module")
def numbers():
    values = np.random.default_rng(0).integers(0, 50, (20_000, 12)).astype(np.float32)
    labels = values[:, 0] * values[:, 5]
    trained = holdback.train(values, label=labels, learner="boost", fit_only=True, set={"trees": 5})
    return values, trained.model


def test_every_layout_of_an_array_scores_alike(numbers):
    values, model = numbers
    expected = model.score(values)
    layouts = [
        np.asfortranarray(values),
        values[::-1].copy()[::-1],
        np.repeat(values, 2, axis=1)[:, ::2],
        *(values.astype(kind) for kind in ("f8", "f2", ">f4", "i8", "u1")),
        values.tolist(),
        pd.DataFrame(values, columns=list(model.columns), copy=False).iloc[:, ::-1],
    ]
    for layout in layouts:
        np.testing.assert_array_equal(model.score(layout), expected)
    holes = values > 40
    expected = model.score(np.where(holes, np.nan, values))
    np.testing.assert_array_equal(model.score(np.ma.array(values, mask=holes)), expected)
    assert model.score(values[:0]).shape == (0,)


def test_numbers_are_not_copied(numbers):
    values, model = numbers
    for data in (
        values,
        np.asfortranarray(values),
        pd.DataFrame(values, columns=list(model.columns)),
    ):
        tracemalloc.start()
        model.score(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < values.nbytes / 2


def test_long_ids_keep_their_digits(customers, churn_model):
    ids = 2**62 + np.arange(len(customers))
    kept = holdback.predict(churn_model, customers.assign(id=ids), keep="id").rows["id"]
    assert [int(value) for value in kept] == ids.tolist()


def test_rows_come_back_in_every_form_and_outlive_their_result(customers, churn_model):
    result = holdback.predict(churn_model, customers.copy(), keep=["plan", "spend"])
    frame, scores = result.to_pandas(), churn_model.score(customers)
    tables = [pyarrow.table(result), polars.DataFrame(result).to_arrow()]
    tables.append(pyarrow.table(duckdb.connect().from_arrow(pyarrow.table(result.rows))))
    again = holdback.estimate(result, "mean(score)")
    del result
    gc.collect()
    assert list(frame) == ["plan", "spend", "score", "prediction"]
    assert frame.plan.tolist() == customers.plan.tolist()
    np.testing.assert_array_equal(frame.spend, customers.spend)
    assert again["estimates.0.estimate"] == pytest.approx(scores.mean())
    for table in tables:
        table.validate(full=True)
        assert table["score"].to_pylist() == scores.tolist()
        assert table["prediction"].to_pylist() == np.where(scores >= 0.5, "yes", "no").tolist()


def test_no_rows_give_no_scores(customers, churn_model):
    for data in customers[:0], pyarrow.table(customers).slice(0, 0):
        result = holdback.predict(churn_model, data)
        assert (
            list(result.to_pandas())
            == pyarrow.table(result).column_names
            == ["score", "prediction"]
        )
        assert len(result.rows) == 0


def test_a_stream_that_fails_says_why(customers, churn_model):
    batch = pyarrow.record_batch(customers)

    def batches():
        yield batch
        raise RuntimeError("the warehouse went away")

    with pytest.raises(holdback.HoldbackError, match="the warehouse went away"):
        churn_model.score(pyarrow.RecordBatchReader.from_batches(batch.schema, batches()))


def test_damaged_parquet_is_named(tmp_path):
    (tmp_path / "data.parquet").write_text("not Parquet")
    with pytest.raises(holdback.DataError, match=r"data\.parquet"):
        holdback.inspect(tmp_path / "data.parquet")


def test_a_column_of_milliseconds_is_not_taken_for_seconds():
    days = {"t": 1.7e12 + 86_400_000.0 * np.arange(100)}
    with pytest.raises(holdback.DataError, match="unix-ms"):
        holdback.split(days, time="t", gap="7d")
    parts = holdback.split(days, time="t", gap="7d", date_format="unix-ms").rows["part"]
    assert list(parts).count("unused") == 7
