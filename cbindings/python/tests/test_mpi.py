import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(
    not shutil.which("mpirun") and not os.environ.get("NO_SKIP"), reason="no mpirun"
)
def test_three_ranks_fit_the_model_of_one_and_share_their_errors():
    on_loopback = "--mca btl self,vader --mca oob_tcp_if_include lo"
    mpirun = f"mpirun --oversubscribe --bind-to none {on_loopback} --timeout 300 -n 3"
    script = [sys.executable, "-m", "mpi4py", Path(__file__).with_name("ranks.py")]
    environment = os.environ | {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_mpi_yield_when_idle": "1",
    }
    command = [*mpirun.split(), *script]
    output = subprocess.check_output(command, env=environment, text=True)
    assert output.count("agreed") == 3
