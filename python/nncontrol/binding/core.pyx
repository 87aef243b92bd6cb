# cython: language_level=3, binding=False, auto_pickle=False, cdivision=True
"""The binding: everything here is written once, over the core's tables of fields and verbs."""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject, PyTypeObject
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, int64_t, uintptr_t
from libc.string cimport memcpy, memset

from .catalog cimport *

import os
from functools import lru_cache

import numpy as np

from . import checks

cnp.import_array()

include "arrays.pxi"
include "layout.pxi"
include "instance.pxi"
include "settings.pxi"
include "methods.pxi"
include "controller.pxi"
include "network.pxi"
include "run.pxi"
