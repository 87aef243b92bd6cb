from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

import nncontrol as nc
from nncontrol.workflows.identification import records
from nncontrol.workflows.identification.final_round import final_round
from nncontrol.workflows.identification.linear import LinearSearch
from nncontrol.workflows.identification.networks import network
from nncontrol.workflows.identification.race import trained
from nncontrol.workflows.identification.realisations import state_space
from nncontrol.workflows.identification.request import Request
from nncontrol.workflows.identification.validation import Entry, well_behaved
from nncontrol.workflows.identification.workers import Workers


def test_a_good_network_whose_spare_pole_ran_away_is_kept():
    rng, u = np.random.default_rng(0), nc.signals.random_steps(5000, hold=(1, 10))
    y = lfilter([0, 0.3], [1, -0.7], u + 0.6 * u**2) + rng.normal(0, 0.01, len(u))
    data = records.prepare(records.check(u, y), 0)[0]
    request = Request.of(data, None, None, None, 4, True)
    with Workers(data.samples, False) as workers:
        search = LinearSearch(data, request, workers)
        search.run()
        linear = search.entries[0]
        start = state_space(linear.model, data, readout=True)
        good = trained(Entry.of([network(start, 4, data, rng)], data), data, 30)

        # The output is a readout, so its own pole is spare.
        step = np.zeros(good.model.dynamics.shape.size)
        good.model.dynamics.shape.split(step)[1][0, 0] = 1.5
        runaway = good.model.moved(step, good.model.starts)
        assert not well_behaved(runaway, data, linear.model)
        with np.errstate(all="ignore"):
            entered = [replace(good, members=(runaway,))]
            (best,), _ = final_round(entered, linear, data, request, 0, workers)

    assert well_behaved(best.model, data, linear.model)
    assert best.error < 0.2 * linear.error
