import pytest

from autofocus.errors import BadInput
from autofocus.plots import check_figure_path, new_figure, save_figure


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf", "jpg", "JPEG"])
def test_only_an_earlier_figure_of_ours_may_be_drawn_over(tmp_path, suffix):
    path, figure = tmp_path / f"figure.{suffix}", new_figure(1, 1)
    save_figure(figure, path)
    check_figure_path(path)

    figure.savefig(path)
    with pytest.raises(BadInput, match="exists already"):
        check_figure_path(path)
