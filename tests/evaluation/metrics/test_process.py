"""What scoring asks of the allocator and of OpenMP. Each needs a process in which nothing else has run."""

import os
import platform
import subprocess
import sys

import pytest


def output_of(script, **environment):
    return subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment, text=True)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have other ways.")
def test_the_arrays_of_one_mask_are_not_paged_in_afresh_for_the_next():
    script = """
import resource
import numpy as np
from evaluation.metrics import Region

mask = np.ones((756, 546), bool)
Region(mask, (1, 1))
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(100):
    Region(mask, (1, 1))
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""
    assert int(output_of(script)) < 1000  # one mask alone fills 100 pages


def test_searching_a_tree_starts_no_threads():
    script = """
import sys
import numpy as np
import psutil
from evaluation.metrics import compare_masks

result = np.zeros((20, 20, 20), bool)
result[:3, :3, :3] = True
before = psutil.Process().num_threads()
compare_masks(result, result[::-1, ::-1, ::-1], spacing=(1, 1, 1))
print("pykdtree" in sys.modules, psutil.Process().num_threads() - before)
"""
    assert output_of(script, OMP_NUM_THREADS="4", OPENBLAS_NUM_THREADS="1").split() == ["True", "0"]
