"""The saved-file format: an uncompressed .npz of one JSON document and the arrays that it names."""

from __future__ import annotations

import io
import json
import os
import struct
import tokenize
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from .files import replacing

_DOCUMENT = "nncontrol.json"
_ARRAY = "$array"
DAMAGE = (
    *(zipfile.BadZipFile, EOFError, struct.error, NotImplementedError, RuntimeError),
    *(SyntaxError, tokenize.TokenError, OSError, ValueError, TypeError, LookupError),
    *(AttributeError, OverflowError),
)


def write(path: str | os.PathLike[str], document: dict[str, Any]) -> None:
    """Save a tree of JSON values and arrays."""
    arrays: list[np.ndarray] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a {type(value).__name__} cannot be saved")
        arrays.append(np.asarray(value, order="C"))
        return {_ARRAY: f"{len(arrays) - 1}.npy"}

    text = json.dumps(document, default=set_aside)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for index, array in enumerate(arrays):
            large = array.nbytes > 1 << 30
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=large) as entry:
                npy.write_array(entry, array, version=(1, 0), allow_pickle=False)


def read(file: io.BufferedReader) -> Any:
    """The tree that `write` saved. It takes no more memory than the file's own size suggests."""
    with zipfile.ZipFile(file) as archive:
        unread = {entry.filename: entry for entry in archive.infolist()}
        claimed = sum(entry.compress_size for entry in unread.values())
        packed = any(entry.compress_type != zipfile.ZIP_STORED for entry in unread.values())
        if _DOCUMENT not in unread or packed or claimed > os.fstat(file.fileno()).st_size:
            raise ValueError("it does not have the contents of one")

        def bring_back(value: dict[str, Any]) -> Any:
            if _ARRAY not in value:
                return value
            data = archive.read(unread.pop(value[_ARRAY]))
            header = io.BytesIO(data)
            npy.read_magic(header)
            shape, _, dtype = npy.read_array_header_1_0(header)
            return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape).copy()

        return json.loads(archive.read(_DOCUMENT), object_hook=bring_back)
