import os
import subprocess
import sys

from tests.support import servers

# What a busy worker does: it holds as many messages as it may, and acknowledges one after Redis has died.
WORKER = """
from challenge_platform.plumbing.jobs.broker import app

queue = app.connection().SimpleQueue("scoring")
queue.consumer.qos(prefetch_count=1)
queue.put("nudge")
message = queue.get(timeout=30)
print(queue.channel.qos.can_consume(), flush=True)
input()
message.ack()
print(queue.channel.qos.can_consume())
"""


def test_a_worker_that_was_busy_when_redis_died_reads_again(tmp_path):
    with servers.Redis() as redis:
        environment = os.environ | {"DATA_DIR": str(tmp_path), "REDIS_URL": redis.url}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", WORKER], env=environment, text=True, **pipes) as worker:
            assert worker.stdout.readline() == "False\n"
            redis.kill()
            assert worker.communicate("\n", timeout=60)[0] == "True\n"
        redis.start()
