"""What a kind says and draws reaches the pages, for those who may see it."""

import re
from html import unescape

import pytest
from django.core.files.base import ContentFile

from evaluation.kinds import evaluator_class
from evaluation.presentation import Plot, Presentation
from evaluation.report import plotting
from tests.support import make
from tests.support.results import drawn, enter, release_reference, segmentation_phase

pytestmark = pytest.mark.django_db

TRUTH = "case,age (years),weight (kg)\na,10,30\nb,20,50\nc,30,80\nd,40,60"
PREDICTED = "case,age,weight\na,11,32\nb,19,54\nc,31,74\nd,45,68"
PLOTS = [
    Plot(name="own", title="Of the entry", caption="", shows_truth=False),
    Plot(name="true", title="Of the truth", caption=""),
]


def charts(page):
    return [unescape(address) for address in re.findall(r'<img src="(\w+\.png[^"]*)"', page.text)]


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


@pytest.mark.parametrize("is_organizer", [True, False])
def test_metrics_of_parts_are_one_table(signed_in, is_organizer):
    files = {"task.toml": 'kind = "regression"\nmetrics = ["mae", "rmse"]', "truth.csv": TRUTH}
    phase = make.phase(reference=make.zipped(files), **make.OPEN_BOARD)
    team = make.team(phase.challenge)
    entry = make.submission(phase, team, file=ContentFile(PREDICTED.encode(), "predicted.csv"))
    url = entry.get_absolute_url() + "result/"
    client = signed_in(make.organizer(phase.challenge) if is_organizer else team.captain)
    page = client.get(url)

    [table] = page.context["parts"]
    assert {column.heading: list(column.texts) for column in table.columns} == {
        "Quantity": ["age (years)", "weight (kg)"],
        "MAE": ["2.00 ± 2.00", "5.00 ± 2.58"],
        "RMSE": [f"{7**0.5:.3f}", f"{30**0.5:.3f}"],
    }
    assert ("cases" in page.context) == is_organizer
    assert bool(charts(page)) == is_organizer
    for address in charts(page)[:2]:
        drawn(client, url + address)


def test_a_kind_that_plots_its_own_agreement_gets_no_second_plot(signed_in):
    truth = "case,landmark,x_mm,y_mm\na,left,0,0\na,right,3,4\nb,left,0,0\nb,right,6,8"
    files = {"task.toml": 'kind = "landmarks"\ndistances = { width = ["left", "right"] }', "truth.csv": truth}
    phase = make.phase(reference=make.zipped(files))
    entry = make.submission(phase, make.team(phase.challenge), file=ContentFile(truth.encode(), "points.csv"))
    url = entry.get_absolute_url() + "result/"
    organizer = signed_in(make.organizer(phase.challenge))
    page = organizer.get(url)
    assert [name for name, _ in page.context["agreement"]] == ["width"]
    assert "agreement.png" not in page.text
    assert organizer.get(url + "agreement.png?of=width").status_code == 404
