import nncontrol as nc

OTHERS = {"RLS": lambda dtype: nc.RLS(3, dtype=dtype)}
