"""What a notebook shows."""

import sys

import holdback

LEARN = {"label": "churn", "learner": "forest"}


def test_a_notebook_gets_the_page_that_report_writes(customers, tmp_path, monkeypatch):
    holdback.train(customers, **LEARN, report=tmp_path / "report.html")
    assert "<figcaption>ROC" not in holdback.train(customers, **LEARN).to_html()
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    page = holdback.train(customers, **LEARN).to_html()
    assert "<figcaption>ROC" in page
    assert page == (tmp_path / "report.html").read_text()


def test_the_frame_fits_the_page_and_keeps_styles_apart(customers, browser, tmp_path):
    trained = holdback.train(customers, **LEARN, report=tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    height = browser.evaluate("document.body.offsetHeight")
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        "<!doctype html><meta charset=utf-8><style>body {margin: 0} section {display: none}</style>"
        f"<h1>Notes</h1>{trained._repr_html_()}"
    )
    browser.open(notebook)
    fitted = browser.evaluate("""new Promise(resolve => {
        const frame = document.querySelector('iframe');
        setInterval(() => frame.offsetHeight != 600 && resolve(frame.offsetHeight), 10);
        setTimeout(resolve, 20000)})""")
    assert fitted == height > 1000
    assert browser.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"
    assert browser.evaluate("document.querySelector('iframe').contentDocument") is None
    assert browser.errors == []
