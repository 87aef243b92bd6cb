# The arguments that controllers share, as fields. Each value is a float, or for a bank an array.
# This is compiled because users also change gains and limits inside their loops.

cdef tuple GAINS = ("kp", "ki", "kd")
cdef tuple GAIN_BOUNDS = tuple((f"{name}_least", f"{name}_most") for name in GAINS)


cpdef double huge(dtype) except -1:
    """The core's NN_HUGE, which stands for "no bound"."""
    return 1e60 if dtype is float or checks.precision(dtype).itemsize == 8 else <float>1e15


cpdef real(str name, value):
    """A float, or for a bank an array of them."""
    if type(value) is float:
        return value
    if isinstance(value, (float, int)):
        return number(value, name)
    array = checks.numbers(name, value).astype(float)
    return array if array.ndim else float(array)


cdef int require_broadcast(tuple names, tuple values) except -1:
    for value in values:
        if type(value) is not float:
            checks.broadcast(dict(zip(names, map(np.shape, values))))
            break
    return 0


cpdef tuple interval(str name, pair, dtype):
    """A user's (low, high) as the core keeps it. None or an infinity leaves a side open."""
    cdef double most = huge(dtype)
    if pair is None:
        return -most, most
    try:
        low, high = pair
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair (low, high) or None, not {pair!r}") from None
    low = -most if low is None else real(name, low)
    high = most if high is None else real(name, high)
    require_broadcast(("low", "high"), (low, high))
    ordered = (low <= high) & (low < most) & (high > -most)
    if ordered is not True:
        checks.require(ordered, f"{name} must be (low, high) with low <= high", low=low, high=high)
    elif most == 1e60:
        return max(low, -most), min(high, most)
    low, high = np.maximum(low, -most), np.minimum(high, most)
    if most < 1e60:  # round inwards, so that no output lies outside what the user gave
        near_low, near_high = np.float32(low), np.float32(high)
        low = np.where(near_low < low, np.nextafter(near_low, near_high), near_low)
        high = np.where(near_high > high, np.nextafter(near_high, low), near_high)
    return low, high


cpdef dict port_settings(dt, limits, u0, dtype):
    """The arguments that all controllers take, as fields of their `nn_port`."""
    if dt is None:
        raise TypeError("dt, the time between samples, is required")
    low, high = interval("limits", limits, dtype)
    return {"dt": dt, "low": low, "high": high, "u0": u0}


cpdef off_or_positive(str name, value):
    """A setting that the core turns off with 0, and the user with None."""
    if value is None:
        return 0.0
    value = real(name, value)
    checks.require(value > 0, f"{name} must be greater than 0, or None", **{name: value})
    return value


cdef dict gain_settings(kp, ki, kd):
    kp, ki, kd = real("kp", kp), real("ki", ki), real("kd", kd)
    gains = {"kp": kp, "ki": ki, "kd": kd}
    require_broadcast(GAINS, (kp, ki, kd))
    finite = abs(kp) + abs(ki) + abs(kd) < INFINITY
    alike = ((kp >= 0.0) & (ki >= 0.0) & (kd >= 0.0)) | ((kp <= 0.0) & (ki <= 0.0) & (kd <= 0.0))
    if finite is not True or alike is not True:
        checks.require(finite, "the gains must be finite", **gains)
        checks.require(alike, "kp, ki and kd must not have mixed signs", **gains)
    return gains


cdef int require_bounded(str name, gain, low, high) except -1:
    require_broadcast((name, "loops"), (gain, low))
    inside = (low <= gain) & (gain <= high)
    if inside is not True:
        shown = {name: gain, "low": low, "high": high}
        checks.require(inside, f"{name} must lie within its gain_bounds", **shown)
    return 0


cpdef dict bound_settings(bounds, gains, dtype):
    """`gain_bounds` as fields. `gains` are the (kp, ki, kd) that must lie within them."""
    pairs = (None, None, None) if bounds is None else bounds
    if not hasattr(pairs, "__len__") or len(pairs) != len(GAINS):
        raise ValueError("gain_bounds must be a (low, high) or None for each of kp, ki and kd")
    settings = {}
    for name, (least, most), pair, gain in zip(GAINS, GAIN_BOUNDS, pairs, gains):
        if pair is not None:
            low, high = interval(f"gain_bounds for {name}", pair, float)
            require_bounded(name, gain, low, high)
        settings[least], settings[most] = interval(name, pair, dtype)
    return settings


def set_gains(Instance controller not None, gains):
    """Check (kp, ki, kd), also against the controller's bounds, and make them its start."""
    if not hasattr(gains, "__len__") or len(gains) != len(GAINS):
        raise ValueError(f"gains must be (kp, ki, kd), not {gains!r}")
    kp, ki, kd = gains
    settings = gain_settings(kp, ki, kd)
    for name, (least, most) in zip(GAINS, GAIN_BOUNDS):
        require_bounded(name, settings[name], controller._get(least), controller._get(most))
    controller.assign(settings)


def loop_settings(kp, ki, kd, dt, limits, u0, wrap, dtype, dict options not None):
    """The PID family's arguments as fields of an `nn_loop`."""
    settings = gain_settings(kp, ki, kd)
    settings.update(port_settings(dt, limits, u0, dtype))
    if wrap is not None:
        settings["wrap"] = off_or_positive("wrap", wrap)
    for name, value in options.items():
        if name == "gain_bounds":
            settings.update(bound_settings(value, [settings[gain] for gain in GAINS], dtype))
        elif name == "rate_limit":
            settings[name] = off_or_positive(name, value)
        elif name not in ("setpoint_weight", "derivative_weight", "derivative_filter"):
            raise TypeError(f"unexpected keyword argument {name!r}")
        elif value is not None:
            settings[name] = real(name, value)
            checks.require(settings[name] >= 0, f"{name} must be at least 0", **{name: value})
    return settings
