"""The checks that every learner passes."""

import numpy as np
import pandas as pd
import pytest

SETTINGS = {
    "forest": ["--set", "trees=10"],
    "boost": ["--set", "trees=30", "--set", "learning_rate=0.2"],
    "linear": [],
    "polynomial": [],
    "auto": ["--set", "learning_rate=0.3"],
}
TASKS = ["binary", "multiclass", "regression"]


def make_table(task, rows=400, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    table["shop"] = random.choice(["north", "south", "east"], rows, p=[0.5, 0.3, 0.2])
    signal = 2 * table.a - table.b + (table.shop == "south") + random.normal(size=rows) / 2
    table.loc[random.random(rows) < 0.1, "c"] = np.nan
    table["y"] = {
        "binary": np.where(signal > 0, "yes", "no"),
        "multiclass": np.array(["low", "middle", "high"])[np.digitize(signal, [-1, 1])],
        "regression": signal.round(3),
    }[task]
    return table


class Trial:
    def __init__(self, cli, folder, learner, task):
        self.cli, self.folder, self.learner, self.task = cli, folder, learner, task
        self.table = make_table(task)
        self.fresh = make_table(task, seed=1)

    def train(self, table, *options):
        table.to_csv(self.folder / "train.csv", index=False)
        model = self.folder / "model.hbk"
        self.cli.run(
            *("train", self.folder / "train.csv", "--label", "y", "-o", model),
            *("--learner", self.learner, *SETTINGS[self.learner], *options),
        )
        return model

    def predict(self, model, table):
        table.to_csv(self.folder / "score.csv", index=False)
        return pd.DataFrame(self.cli.rows("predict", model, self.folder / "score.csv"))

    def scores(self, table, *options):
        return self.predict(self.train(table, *options), self.fresh).score.astype(float)


@pytest.fixture(params=[(learner, task) for learner in SETTINGS for task in TASKS], ids="-".join)
def trial(request, cli, tmp_path):
    return Trial(cli, tmp_path, *request.param)


def test_a_saved_model_scores_as_the_one_in_memory_and_has_learnt(trial):
    both = pd.concat([trial.table.assign(part=1), trial.fresh.assign(part=2)])
    both.to_csv(trial.folder / "both.csv", index=False)
    trial.cli.run(
        *("cv", trial.folder / "both.csv", "--label", "y", "--fold-column", "part", "--fit-only"),
        *("--learner", trial.learner, *SETTINGS[trial.learner], "-o", trial.folder / "cv.csv"),
    )
    in_memory = pd.read_csv(trial.folder / "cv.csv").query("fold == 2").score
    loaded = trial.predict(trial.train(trial.table, "--fit-only"), trial.fresh)
    np.testing.assert_allclose(loaded.score.astype(float), in_memory, rtol=1e-9, atol=1e-9)
    if trial.task == "regression":
        assert np.corrcoef(in_memory, trial.fresh.y)[0, 1] > 0.9
    else:
        assert (loaded.prediction == trial.fresh.y).mean() > 0.75


def test_any_thread_count_gives_the_same_bytes(trial):
    files = {trial.train(trial.table, "--threads", count).read_bytes() for count in (1, 2, 5)}
    assert len(files) == 1


def test_columns_may_come_in_any_order(trial):
    model = trial.train(trial.table, "--fit-only")
    expected = trial.predict(model, trial.fresh)
    shuffled = trial.fresh[["shop", "y", "c", "a", "b"]].assign(extra=1)
    pd.testing.assert_frame_equal(trial.predict(model, shuffled), expected)
    reordered = trial.scores(trial.table[["shop", "y", "c", "a", "b"]], "--fit-only")
    np.testing.assert_allclose(reordered, expected.score.astype(float), atol=1e-6)


def test_weight_zero_is_an_absent_row(trial):
    absent = make_table(trial.task, rows=100, seed=2).assign(w=0, shop="west", a=1e6)
    absent.index = absent.index * 4 - 0.5
    mixed = pd.concat([trial.table.assign(w=1), absent]).sort_index()
    np.testing.assert_allclose(
        trial.scores(mixed, "--weight", "w"), trial.scores(trial.table), rtol=1e-9, atol=1e-9
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("learner", ["forest", "boost", "linear", "polynomial"])
def test_weight_k_is_k_copies_without_sampling(cli, tmp_path, learner, task):
    trial = Trial(cli, tmp_path, learner, task)
    options = ["--fit-only", *(["--set", "sampling=none"] if learner == "forest" else [])]
    copies = np.random.default_rng(3).integers(1, 4, len(trial.table))
    np.testing.assert_allclose(
        trial.scores(trial.table.assign(w=copies), "--weight", "w", *options),
        trial.scores(trial.table.loc[trial.table.index.repeat(copies)], *options),
        atol=1e-5,
    )


TINY = {
    "two rows": "a,y\n1,0\n2,1\n",
    "constant columns": "a,b,y\n" + "1,x,0\n1,x,1\n" * 15,
    "empty column": "a,b,y\n" + "".join(f"{i},,{i % 2}\n" for i in range(30)),
    "one rare row": "a,y\n" + "".join(f"{i},{int(i == 7)}\n" for i in range(30)),
    "a class a row": "a,y\n" + "".join(f"{i % 5},c{i}\n" for i in range(25)),
    "more columns than rows": "a,b,c,d,y\n1,2,3,4,0.5\n2,1,5,3,1.5\n4,4,1,1,2.25\n",
    "huge values": "a,y\n" + "".join(f"{i}e150,{i}.5e100\n" for i in range(30)),
}


@pytest.mark.parametrize("learner", SETTINGS)
def test_tiny_and_odd_tables_give_finite_scores(cli, tmp_path, learner):
    data, model = tmp_path / "tiny.csv", tmp_path / "tiny.hbk"
    for name, text in TINY.items():
        data.write_text(text)
        task = ["--task", "multiclass"] * (name == "a class a row")
        for options in (task, [*task, "--fit-only"]):
            cli.run("train", data, "--label", "y", "--learner", learner, "-o", model, *options)
            scores = [float(row["score"]) for row in cli.rows("predict", model, data)]
            assert len(scores) == text.count("\n") - 1, name
            assert np.isfinite(scores).all(), name
