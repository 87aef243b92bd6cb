import nncontrol as nc

OTHERS = {
    "RLS": lambda dtype: nc.RLS(3, dtype=dtype),
    "RBF": lambda dtype: nc.RBF.from_range([-1, -2], [1, 2], 9, moves_units=True, dtype=dtype),
    "Unit": lambda dtype: nc.Unit(3, 2, activation="tanh", leak=0.01, bias=True, dtype=dtype),
    "Perceptron": lambda dtype: nc.Perceptron(3, dtype=dtype),
    "Competitive": lambda dtype: nc.Competitive(2, (2, 3), radius=0.7, dtype=dtype),
    "Boltzmann": lambda dtype: nc.Boltzmann(3, 2, dtype=dtype),
    "Hopfield": lambda dtype: nc.Hopfield(9, dtype=dtype),
    "HopfieldIdentifier": lambda dtype: nc.HopfieldIdentifier(2, dtype=dtype),
}
