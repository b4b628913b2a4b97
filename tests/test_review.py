"""The review widget, driven through its buttons."""

import sys

import pandas as pd
import pytest

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import Pair
from epboxe.exports import write_table
from epboxe.review import Review
from epboxe.tables.pair_tables import read_pairs


@pytest.fixture
def frame():
    columns = {"term": "bebop", "hypernym": ["jazz", "<b>horn", "music"], "probability": [0.9, None, 0.2]}
    return pd.DataFrame({**columns, "decision": "", "evidence": "<script>alert(1)</script>"}, index=[7, 7, 3])


def test_buttons_mark_unmark_and_turn_pages(frame):
    review = Review(frame, page_size=2)
    first, second, pager = review.widget.children
    accept, _, _, text = first.children
    previous, next_button, status = pager.children
    accept.click()
    second.children[1].click()
    assert list(review.frame.decision) == ["accepted", "rejected", ""] and previous.disabled
    next_button.click()
    assert (
        len(review.widget.children) == 2 and "music" in text.value and next_button.disabled and not accept.button_style
    )
    accept.click()
    previous.click()
    assert accept.button_style == "success"
    accept.click()
    assert read_pairs(review.frame) == [Pair("bebop", "<b>horn", accepted=False), Pair("bebop", "music")]
    assert status.value == "1–2 of 3 suggestions: 1 accepted, 1 rejected"
    assert set(frame.decision) == {""}


def test_text_is_escaped(frame):
    html = "".join(line.children[-1].value for line in Review(frame).widget.children[:-1])
    assert "&lt;script&gt;" in html and "&lt;b&gt;horn" in html and "<script>" not in html and "90%" in html


def test_marks_made_in_code_show_in_the_widget(frame):
    review = Review(frame)
    reject = review.widget.children[0].children[1]
    review.mark("Bebop", "JAZZ", False)
    assert reject.button_style == "danger"
    assert "application/vnd.jupyter.widget-view+json" in review._repr_mimebundle_()
    for invalid_arguments in ("bebop", "polka", "accepted"), ("bebop", "jazz", "maybe"):
        with pytest.raises(EpboxeError):
            review.mark(*invalid_arguments)


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_saving_replaces_only_its_own_marks(frame, tmp_path, format):
    review, path = Review(frame), tmp_path / f"review.{format}"
    for decision in "accepted", "rejected":
        review.mark("bebop", "jazz", decision)
        review.save(path)
    assert read_pairs(path) == [Pair("bebop", "jazz", accepted=False)]
    write_table(frame.assign(decision="yes"), format, path, force=True)
    with pytest.raises(EpboxeError, match="may hold decisions"):
        review.save(path)


def test_an_empty_review_shows_only_the_pager(frame):
    [pager] = Review(frame[:0]).widget.children
    assert pager.children[0].disabled and pager.children[1].disabled


def test_only_the_widget_needs_the_extra(frame, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    review = Review(frame)
    review.mark("bebop", "jazz", "yes")
    with pytest.raises(EpboxeError, match="'notebook' extra"):
        _ = review.widget


def test_the_third_button_marks_a_hypernym_as_too_general(frame):
    review = Review(frame)
    review.widget.children[2].children[2].click()
    assert read_pairs(review.frame) == [Pair("bebop", "music", accepted=False, too_general=True)]
    assert repr(review) == "3 suggestions: 0 accepted, 0 rejected, 1 too general"


def test_check_marks_and_crosses_in_the_frame_are_parsed_as_in_a_file(frame):
    assert Review(frame.assign(decision=["✓", "x", ""])).frame["decision"].tolist() == ["accepted", "rejected", ""]


def test_an_ambiguous_mark_is_refused_and_a_button_marks_only_its_row():
    columns = {"term": "bank", "sense": [1, 1, 2], "parent": "slope", "parent_id": ["A:1", "A:2", "A:1"]}
    review = Review(pd.DataFrame(columns))
    with pytest.raises(EpboxeError, match="sense="):
        review.mark("bank", "A:1", True)
    with pytest.raises(EpboxeError, match="parent's ID"):
        review.mark("bank", "slope", True, sense=1)
    review.mark("bank", "A:1", True, sense=2)
    review.widget.children[0].children[1].click()
    assert review.frame["decision"].tolist() == ["rejected", "", "accepted"]
