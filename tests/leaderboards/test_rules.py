import pytest

from challenge_platform.leaderboards import rules
from challenge_platform.leaderboards.models import Comparison
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from evaluation.ranking.rule import Rule
from tests.support import boards, make
from tests.support.boards import address, by_case, ranks, shown

MEDIAN = Rule(scheme="median")


def steady_and_erratic(phase):
    """Means of 0.2 and 0.3, medians of 0.2 and 0.1."""
    teams = make.team(phase.challenge, "Steady"), make.team(phase.challenge, "Erratic")
    for team, errors in zip(teams, [(0.2, 0.2, 0.2), (0.1, 0.1, 0.7)], strict=True):
        make.submission(phase, team, file=by_case(*errors))
    return teams


def compared(phase):
    rules.compare_rules(make.organizer(phase.challenge), phase)
    make.run_jobs()
    return rules.ComparedRules.model_validate(Comparison.objects.get(phase=phase).outcome)


def test_an_organizer_compares_the_rules_and_picks_one(phase, organizer, signed_in):
    steady_and_erratic(phase)
    client, page = signed_in(organizer), address(phase, "manage/rules/")
    assert "being ranked under each rule" in client.post(page + "compare/", follow=True).text
    make.run_jobs()
    response = client.get(page)
    assert [team for team, _ in response.context["teams"]] == ["Steady", "Erratic"]
    present, *others = response.context["alternatives"]
    median = next(other for other in others if other.rule.scheme == "median")
    assert (present.ranks, median.ranks, median.moved) == ([1, 2], [2, 1], 2)

    choice = {"rule": median.rule.model_dump_json()}
    assert "This field is required" in client.post(page, choice).text
    assert "Choose one of the rules" in client.post(page, {"rule": "median", "reason": "Outliers"}).text
    assert client.post(page, choice | {"reason": "Outliers"}).status_code == 302
    make.run_jobs()
    assert ranks(phase) == [(1, "Erratic"), (2, "Steady")]
    assert "Median RMSE" in signed_in().get(address(phase)).text

    change = "from “Mean RMSE, exact ties” to “Median RMSE, exact ties”. Reason: Outliers"
    assert change in signed_in().get(phase.challenge.get_absolute_url() + "leaderboards/").text
    boards.publish(phase)
    assert change in signed_in().get(address(phase)).text


def test_the_comparison_foretells_the_board_where_the_rule_changes_a_teams_best_entry():
    phase = make.phase(counts="best", **make.OPEN_BOARD)
    steady, _ = steady_and_erratic(phase)
    make.submission(phase, steady, file=by_case(0.05, 0.05, 0.9))
    comparison = compared(phase)
    assert next(each.ranks for each in comparison.rules if each.rule.scheme == "median") == [1, 2]
    for alternative in comparison.rules[1:]:
        rules.choose_rule(None, phase, alternative.rule.as_rule(), "To see")
        make.run_jobs()
        board = {team: rank for rank, team in ranks(phase)}
        assert board == dict(zip(comparison.teams, alternative.ranks, strict=True)), alternative.name


def test_a_comparison_says_when_the_board_has_moved_on(phase, organizer, signed_in):
    assert compared(phase).teams == []
    page = address(phase, "manage/rules/")
    assert "has changed since" not in signed_in(organizer).get(page).text
    boards.entered(phase, A=0.1)
    assert "has changed since" in signed_in(organizer).get(page).text


def test_a_rule_chosen_before_any_submission_needs_no_reason_and_is_not_listed(phase, organizer):
    rules.choose_rule(organizer, phase, MEDIAN)
    boards.entered(phase, A=0.1)
    boards.freeze(phase)
    assert (shown(phase)["rule"]["scheme"], shown(phase)["rule_changes"]) == ("median", [])
    assert phase.challenge.audit_log.get(action="board.rule").actor == organizer


def test_refusals(phase, organizer):
    [team] = boards.entered(phase, A=0.1)
    for actor, rule, reason, refusal, words in [
        (team.captain, MEDIAN, "A reason", Denied, "organizers"),
        (organizer, MEDIAN, "", Invalid, "reason"),
        (organizer, Rule(metrics=["dice"]), "A reason", Invalid, "found dice"),
        (organizer, Rule(scheme="mean"), "A reason", Conflict, "present rule"),
    ]:
        with pytest.raises(refusal, match=words):
            rules.choose_rule(actor, phase, rule, reason)
    boards.freeze(phase)
    with pytest.raises(Conflict, match="frozen"):
        rules.choose_rule(organizer, phase, MEDIAN, "A reason")
