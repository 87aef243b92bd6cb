import numpy as np
from scipy.ndimage import shift

import nncontrol as nc
from tests.support import assert_matches_trace, trace


def textbook_network(run):
    W1, W2 = np.array(run["initial"]["W1"]), np.atleast_2d(run["initial"]["W2"])
    rate, momentum = run["params"]["eta"], run["params"]["alpha"]
    net = nc.MLP([*W1.shape[::-1], len(W2)], "logistic", rate=rate, momentum=momentum, bias=False)
    net.weights = [W1, W2]
    return net


def assert_final_weights(net, run):
    assert_matches_trace(net.weights[0], run["final"]["W1"])
    assert_matches_trace(net.weights[1], np.atleast_2d(run["final"]["W2"]))


def past(signal, lag):
    return shift(signal, lag, order=0)


def test_online():
    run = trace("bp_ident")
    net, columns = textbook_network(run), run["columns"]
    seen = []
    for *z, y in zip(past(columns["u"], 1), past(columns["y"], 1), columns["y"], strict=True):
        seen.append((net.forward(z)[0], net.jacobian(z)[0, 0]))
        net.learn(z, y)
    assert_matches_trace(seen, np.c_[columns["yhat"], columns["J"]])
    assert_final_weights(net, run)


def test_offline_from_data():
    run = trace("bp_offline_data")
    net, params = textbook_network(run), run["params"]
    costs = net.fit(params["X"], params["D"], 1000, params["stop_below"], method="sweep")
    assert_matches_trace(costs, run["columns"]["E"])
    assert_final_weights(net, run)


def test_offline_from_a_model():
    run = trace("bp_offline_model")
    u, y = 0.8 * np.sin(0.01 * np.pi * np.arange(1301)), np.zeros(1301)
    cubes = past(u, 2) ** 3 + past(u, 3) ** 3
    for k in range(1, 1301):
        y[k] = cubes[k] + (0.8 + y[k - 1] ** 3) / (1 + y[k - 1] ** 2 + y[k - 2] ** 4)
    X = np.c_[past(y, 1), past(y, 2), past(u, 2), past(u, 3)]
    net = textbook_network(run)
    assert_matches_trace(net.fit(X[100:901], y[100:901], 20, method="sweep"), run["final"]["E"])
    assert_matches_trace(net.predict(X[901:])[:, 0], run["columns"]["yhat"])
    assert_final_weights(net, run)
