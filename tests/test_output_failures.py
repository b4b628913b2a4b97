"""Output files on a full disk, and with characters that their format forbids."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from epboxe.tables import read_terms


@pytest.mark.parametrize("row_count", [1, 5000])
def test_workbook_on_a_full_disk_gives_one_line_and_no_file(tmp_path, row_count):
    pytest.importorskip("resource", reason="needs a POSIX limit on file sizes")
    script = f"""
import resource, sys, pandas, epboxe, epboxe.exports, xlsxwriter
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    epboxe.write_table(pandas.DataFrame({{"term": ["oboe"] * {row_count}}}), "xlsx", sys.argv[1])
except epboxe.EpboxeError as error:
    sys.exit(str(error))
"""
    # -B, because the limit would truncate bytecode files.
    process = subprocess.run([sys.executable, "-B", "-c", script, tmp_path / "a.xlsx"], capture_output=True, text=True)
    assert process.stderr.startswith("cannot write")
    assert process.stderr.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


def test_character_that_xml_forbids_is_preserved_or_escaped(run, tmp_path):
    run("fit corpus.txt --out model")
    run("discover model --out a.xlsx", "free\uffff jazz")
    assert read_terms(tmp_path / "a.xlsx")[0].label == "free\uffff jazz"
    for name in "a.owl", "a.svg":
        assert run(f"tree model jazz --out {name}", "free\uffff jazz") == ""
        assert r"free\uffff jazz" in "".join(ElementTree.parse(tmp_path / name).getroot().itertext())
