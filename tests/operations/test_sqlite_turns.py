from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction

from challenge_platform.interfaces.operations.sqlite.base import line
from challenge_platform.plumbing.jobs.models import Job
from tests.support.servers import wait_for

WRITERS = 12

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has a queue of its own")


def write(number):
    try:
        if number % 2:
            Job.objects.create(target=number)
        else:
            with transaction.atomic():
                Job.objects.create(target=number)
    finally:
        connection.close()


def test_writers_are_served_in_the_order_of_their_arrival(transactional_db):
    with ThreadPoolExecutor(WRITERS) as writers, transaction.atomic():
        for number in range(WRITERS):
            writers.submit(write, number)
            wait_for(lambda number=number: len(line) == number + 2)
    assert [int(job.target) for job in Job.objects.order_by("pk")] == list(range(WRITERS))


def test_a_write_that_fails_ends_its_turn(transactional_db):
    job = Job.objects.create()
    with pytest.raises(IntegrityError):
        Job.objects.create(pk=job.pk)
    assert not line
    with pytest.raises(IntegrityError), transaction.atomic():
        Job.objects.create(pk=job.pk)
    assert not line
