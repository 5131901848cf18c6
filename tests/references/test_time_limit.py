from challenge_platform.accounts.models import Mail
from challenge_platform.accounts.tokens import create_token
from challenge_platform.plumbing.jobs import queue
from challenge_platform.plumbing.jobs.models import Lane
from tests.support import make

ADVICE = "raise JOB_SECONDS"


def test_organizers_learn_what_to_do_about_an_entry_that_ran_out_of_time(signed_in):
    phase = make.phase()
    team = make.team(phase.challenge)
    organizer = make.organizer(phase.challenge)
    entry = make.submission(phase, team, score=False)
    queue.time_out(queue.claim(Lane.SCORING).token)

    entry.refresh_from_db()
    assert (entry.state, entry.attempt) == ("failed", None)
    assert [mail.to for mail in Mail.objects.filter(body__contains=ADVICE)] == [organizer.email]
    url = "/api/v1/challenges/{}/tasks/{}/phases/{}/submissions/{}/".format(*phase.slugs, entry.pk)
    for person, is_told in ((organizer, True), (team.captain, False)):
        page = signed_in(person).get(entry.get_absolute_url())
        assert (ADVICE in page.text) == is_told
        answer = signed_in().get(url, headers={"Authorization": f"Token {create_token(person, 'test')}"})
        assert (ADVICE in answer.json()["fault"]) == is_told
