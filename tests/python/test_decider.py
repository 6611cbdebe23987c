import json
from concurrent.futures import ThreadPoolExecutor

import holdback
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def files(tmp_path):
    policy = tmp_path / "policy.json"
    policy.write_text(json.dumps({"threshold": 0.5, "explore": 0.3}))
    return {"policy": policy, "log": tmp_path / "log.db"}


def test_rows_from_threads_get_the_answers_of_the_whole_table(files):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=400), "kind": random.choice(["a", "b"], 400)})
    model = holdback.train(frame, label=frame["x"] > 0, learner="forest", fit_only=True).model
    frame["id"] = np.arange(400) + 10**17
    with holdback.Decider(model, **files) as decider, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(decider.decide, frame.to_dict("records")))
    whole = holdback.decide(model, frame, **files)
    assert whole["repeated"] == 400
    assert list(whole.to_pandas()["action"]) == [answer["action"] for answer in answers]
    assert [answer["score"] for answer in answers] == list(model.score(frame))
    assert holdback.export(files["log"]).to_pandas()["propensity"].min() == 0.3


def test_outcomes_reloading_and_errors(files):
    decider = holdback.Decider(score="risk", **files)
    assert decider.decide({"id": "a", "risk": np.float32(0.25)})["action"] == "allow"
    assert decider.outcomes([{"id": "a", "label": True}]) == [{"id": "a", "status": "recorded"}]
    with pytest.raises(holdback.DataError, match="decided before"):
        decider.decide({"id": "a", "risk": 0.3})
    files["policy"].write_text('{"threshold": 0.1}')
    with pytest.warns(holdback.HoldbackWarning, match="does not explore"):
        decider.reload()
    assert decider.decide([{"id": "b", "risk": 0.25}])[0]["action"] == "block"
    decider.close()
    with pytest.raises(holdback.UsageError, match="closed"):
        decider.decide({"id": "c", "risk": 0})
