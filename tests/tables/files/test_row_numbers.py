"""A row has one number in `row_numbers`, messages, the summary and `ignore_rows`."""

import numpy as np
import pandas as pd
import pytest

from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError

FRAME = pd.DataFrame({"x": [1.5, np.nan, 3.5, 9.5], "y": [7.0, 2.5, 4.0, 1.0]})
ARFF = "@relation r\n@attribute x real\n@attribute y real\n@data\n1.5,7\n% a\n?,2.5\n3.5,4\n9.5,1\n"
FILES = {
    "a.csv": (lambda p: p.write_text("Title\nx,y\n1.5,7\n\n,2.5\n3.5,4\n9.5,1\n"), [3, 5, 6, 7]),
    "a.arff": (lambda p: p.write_text(ARFF), [5, 7, 8, 9]),
    "a.xlsx": (lambda p: FRAME.to_excel(p, index=False, startrow=2), [4, 5, 6, 7]),
    "a.parquet": (FRAME.to_parquet, [1, 2, 3, 4]),
    "a.npy": (lambda p: np.save(p, FRAME.to_numpy()), [1, 2, 3, 4]),
}


@pytest.mark.parametrize("name", FILES)
def test_one_numbering(tmp_path, name):
    write, (first, gap, third, last) = FILES[name]
    write(path := tmp_path / name)
    with pytest.raises(InputError, match=f"row {gap}, column"):
        read_table(path)
    dropped = read_table(path, missing="drop")
    assert dropped.row_numbers.tolist() == [first, third, last]
    assert f"values: row {gap}." in dropped.summary()
    ignored = read_table(path, ignore_rows=f"{gap},{third}")
    assert (ignored.row_numbers.tolist(), ignored.X[:, 0].tolist()) == ([first, last], [1.5, 9.5])


def test_a_row_with_a_line_break_in_quotes_is_ignored_whole(read):
    text = 'note,x,y\na,1.5,7\n"two\nlines",2.5,3\nc,9.5,1\n'
    assert read(text).row_numbers.tolist() == [2, 3, 5]
    assert read(text, ignore_rows=3).row_numbers.tolist() == [2, 5]
