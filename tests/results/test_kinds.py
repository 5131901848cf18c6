"""What a kind says and draws reaches the pages, for those who may see it."""

import pytest

from evaluation.kinds import evaluator_class
from evaluation.presentation import Plot, Presentation
from evaluation.report import plotting
from tests.support import make
from tests.support.results import drawn, enter, release_reference, segmentation_phase

pytestmark = pytest.mark.django_db

PLOTS = [
    Plot(name="own", title="Of the entry", caption="", shows_truth=False),
    Plot(name="true", title="Of the truth", caption=""),
]


@pytest.fixture
def plotted(monkeypatch):
    """Segmentation with two plots and no pictures. The list gets each Dice column that is drawn."""
    columns = []

    def draw_plot(name, description, entries):
        columns.extend(entry.columns()["dice"].tolist() for entry in entries)
        return plotting.squares(1)[0]

    kind = evaluator_class("segmentation")
    monkeypatch.setattr(kind, "present", lambda *_: Presentation(plots=PLOTS, instructions="`<a>` & <b>"))
    monkeypatch.setattr(kind, "draw_plot", staticmethod(draw_plot))
    return columns


@pytest.mark.parametrize(("is_open", "allowed"), [(True, ["own"]), (False, [])])
def test_a_team_gets_a_plot_only_with_the_cases_and_the_truth_that_it_shows(
    signed_in, plotted, is_open, allowed
):
    phase = segmentation_phase(**make.OPEN_BOARD, per_case_values=is_open)
    team = make.team(phase.challenge)
    url = enter(phase, team).get_absolute_url() + "result/"
    client = signed_in(team.captain)
    for plot in PLOTS:
        drawn(signed_in(make.organizer(phase.challenge)), f"{url}plot.png?of={plot.name}")
    assert plotted == [[95, 80, 0, 90]] * 2

    def seen():
        offered = [plot.name for plot in client.get(url).context["plots"]]
        statuses = {plot.name: client.get(f"{url}plot.png?of={plot.name}").status_code for plot in PLOTS}
        assert statuses == {name: 200 if name in offered else 403 for name in statuses}
        return offered

    assert seen() == allowed
    release_reference(phase)
    assert seen() == ["own", "true"]
    assert client.get(url + "plot.png?of=none").status_code == 404


def test_without_pictures_there_is_no_case_viewer(signed_in, plotted):
    phase = segmentation_phase(**make.OPEN_BOARD)
    url = enter(phase, make.team(phase.challenge)).get_absolute_url() + "result/"
    organizer = signed_in(make.organizer(phase.challenge))
    viewer = phase.get_absolute_url() + "cases/"
    reference = f"{phase.challenge.get_absolute_url()}manage/references/task/{phase.slug}/"
    for page in url, reference:
        response = organizer.get(page)
        assert response.status_code == 200
        assert viewer not in response.text
    for rest in "", "entries/", "thumbnail.png?case=a", "picture.png?case=a":
        assert organizer.get(viewer + rest).status_code == 404


def test_the_instructions_stay_text(signed_in, plotted):
    phase = segmentation_phase()
    page = signed_in(make.team(phase.challenge).captain).get(phase.get_absolute_url())
    assert "<code>&lt;a&gt;</code> &amp; &lt;b&gt;" in page.text
